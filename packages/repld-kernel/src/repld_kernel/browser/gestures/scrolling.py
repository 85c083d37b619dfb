"""Scrolling, and the size of the viewport."""

from __future__ import annotations

from repld_kernel.browser.acting.actor import Actor
from repld_kernel.browser.acting.dom import Dom, Element
from repld_kernel.browser.acting.finding import find_one, keep_trying
from repld_kernel.browser.acting.receipt import Receipt
from repld_kernel.browser.gestures.aiming import Offset, Spot, aim, viewport_size
from repld_kernel.browser.gestures.sending import acting
from repld_kernel.browser.outline.writer import scroll_words

_TO_THE_END = 1_000_000


async def scroll(actor: Actor, selector: str | None, by: Offset | None, to: str | None, timeout: float) -> Receipt:
    async def locate() -> Element:
        if selector is not None:
            return await find_one(dom, selector)
        return Element(dom, dom.main, await dom.call(dom.main, "mainScroller"))

    with Dom(actor) as dom:
        element = await keep_trying(dom, locate, timeout)
        name = "the page" if selector is None else await element.describe()
        before = await element.step("scrollRoomAround")
        async with acting(dom, element.frame.session, f"scrolled {name}", timeout) as aftermath:
            receipt = aftermath.receipt
            is_pane = await element.step("scrollInside", by, to) is True
            if not is_pane and (by or to):  # a map, a grid or an editor may scroll by its own means
                target = await aim(dom, Spot(element), timeout)
                across, down = by or (0, -_TO_THE_END if to == "top" else _TO_THE_END)
                wheel = {"type": "mouseWheel", **target.point, "deltaX": across, "deltaY": down}
                await target.session.call("Input.dispatchMouseEvent", **wheel)
                receipt.action = f"turned the wheel over {name}"
            elif not is_pane:
                await element.step("showCentred")
                receipt.action += " into view"
            await dom.redrawn(after_change=False)
        after = await aftermath.unless_leaving(element.step("scrollRoomAround"))
        if receipt.action == f"scrolled {name}" and after == before:
            receipt.action = f"{name} scrolls no further"
        if after and "wait" not in after:
            receipt.action += f": {scroll_words(after)}"
    return receipt


async def viewport(actor: Actor, size: tuple[int, int] | None, reset: bool) -> tuple[int, int]:
    session = actor.page.session
    with Dom(actor) as dom:
        if reset:
            await session.call("Emulation.clearDeviceMetricsOverride")
        elif size:
            metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 0, "mobile": False}
            await session.call("Emulation.setDeviceMetricsOverride", **metrics)
        await dom.redrawn(after_change=False)
        return await viewport_size(dom)
