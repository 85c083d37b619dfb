"""Clicking and hovering."""

from __future__ import annotations

from collections.abc import Sequence

from repld_kernel.browser.acting.actor import Actor
from repld_kernel.browser.acting.dom import Dom
from repld_kernel.browser.acting.receipt import Aftermath, Receipt
from repld_kernel.browser.cdp.connection import Json
from repld_kernel.browser.errors import ActionFailed, BrowserError
from repld_kernel.browser.gestures import keys
from repld_kernel.browser.gestures.aiming import Aim, Spot, aim
from repld_kernel.browser.gestures.sending import acting, send, witnessed
from repld_kernel.browser.page_values import marked
from repld_kernel.records.preview import one_line

_BUTTONS = {"left": 1, "right": 2, "middle": 4}
_STATES = {"true": "checked", "false": "unchecked", "mixed": "mixed"}


async def click(actor: Actor, spot: Spot, button: str, count: int, modifiers: Sequence[str], timeout: float) -> Receipt:
    if button not in _BUTTONS or count not in (1, 2, 3):
        raise BrowserError(f"button must be one of {', '.join(_BUTTONS)}, and count 1, 2 or 3.")
    downs, held, ups = keys.holding(modifiers)
    verb = {1: "", 2: "double-", 3: "triple-"}[count] + ("" if button == "left" else f"{button}-") + "clicked"
    with Dom(actor) as dom:
        target = await aim(dom, spot, timeout, to_click=True)
        element, seen = target.element, None
        with witnessed(element):
            before = await element.step("checkedState")
            async with acting(dom, target.session, f"{verb} {target.name}{_with(modifiers)}", timeout) as aftermath:
                seen = await press(target, aftermath, [*downs, *clicks(target, button, count, held), *ups])
        receipt = aftermath.receipt
        if seen and (problem := miss(seen, expects_click=button == "left")):
            receipt.action = f"tried to click {target.name}"
            raise ActionFailed(problem, receipt)
        if seen and button == "left" and not seen["clicked"]:
            receipt.action = f"pressed {target.name}, and released over {one_line(seen['releasedOn'] or 'a frame', 80)}"
        if isinstance(before, str):
            after = await aftermath.unless_leaving(element.step("checkedState"))
            if isinstance(after, str) and after in _STATES:
                receipt.action += f", which is {'still' if after == before else 'now'} {_STATES[after]}"
    return receipt


async def hover(actor: Actor, spot: Spot, modifiers: Sequence[str], timeout: float) -> Receipt:
    downs, held, ups = keys.holding(modifiers)
    with Dom(actor) as dom:
        target = await aim(dom, spot, timeout)
        async with acting(dom, target.session, f"hovering over {target.name}{_with(modifiers)}", timeout) as aftermath:
            await send(target.session, [*downs, {"type": "mouseMoved", **target.point, "modifiers": held}, *ups])
    return aftermath.receipt


def clicks(target: Aim, button: str = "left", count: int = 1, modifiers: int = 0) -> list[Json]:
    shared = {**target.point, "modifiers": modifiers}
    return [{"type": "mouseMoved", **shared}] + [
        {"type": kind, **shared, "button": button, "buttons": held, "clickCount": number + 1}
        for number in range(count)
        for kind, held in (("mousePressed", _BUTTONS[button]), ("mouseReleased", 0))
    ]


async def press(target: Aim, aftermath: Aftermath, events: Sequence[Json]) -> Json | None:
    """Send the events, and give what the witness saw. None if there was no witness, or the page is leaving."""
    await send(target.session, events)
    seen: Json | None = await aftermath.unless_leaving(target.element.dom.call(target.element.frame, "endWitness"))
    return seen


def miss(seen: Json, *, expects_click: bool) -> str | None:
    """Why the press did not count, if it did not."""
    if seen["stoppedAt"]:
        return f"Nothing was clicked: {marked(one_line(seen['stoppedAt'], 80))} came under the pointer just then."
    if expects_click and seen["needsClick"] and not seen["clicked"]:
        where = marked(one_line(seen["releasedOn"] or "something else", 80))
        return f"No click reached it: the page changed while the button was down, and the release landed on {where}."
    return None


def _with(modifiers: Sequence[str]) -> str:
    return f" with {'+'.join(modifiers)}" if modifiers else ""
