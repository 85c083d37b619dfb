"""Pictures of a page, or of one element, with its secrets blacked out."""

from __future__ import annotations

import base64

from repld_kernel.browser.acting.actor import Actor
from repld_kernel.browser.acting.dom import Dom
from repld_kernel.browser.acting.finding import NotYet, find_one, keep_trying
from repld_kernel.browser.cdp.connection import Json
from repld_kernel.browser.outline import secrets_in
from repld_kernel.browser.page_values import Screenshot

_LONGEST_SIDE = 16_000


async def take(actor: Actor, selector: str | None, full_page: bool, masked: bool, timeout: float) -> Screenshot:
    async with actor.picture_lock:
        with Dom(actor) as dom:
            try:
                options = await _framing(dom, selector, full_page, timeout)
                if masked:
                    await keep_trying(dom, lambda: _cover(dom, options.get("captureBeyondViewport", False)), timeout)
                reply = await dom.page.session.call("Page.captureScreenshot", timeout, **options)
            finally:
                for library in actor.libraries.values():
                    library.post("endPicture")
    return Screenshot(base64.b64decode(reply["data"]))


async def _framing(dom: Dom, selector: str | None, full_page: bool, timeout: float) -> Json:
    """Chrome's options for the area to picture."""
    corners = None if selector is None else await keep_trying(dom, lambda: _corners(dom, selector), timeout)
    metrics = await dom.page.session.call("Page.getLayoutMetrics", timeout)
    if not corners:
        return _clipped(metrics["cssContentSize"], True) if full_page else {}
    view = metrics["cssVisualViewport"]
    (left, top), (right, bottom) = ((corner["x"], corner["y"]) for corner in corners)
    area = {"x": left + view["pageX"], "y": top + view["pageY"], "width": right - left, "height": bottom - top}
    return _clipped(area, min(left, top) < 0 or right > view["clientWidth"] or bottom > view["clientHeight"])


async def _cover(dom: Dom, whole_page: bool) -> None:
    if secrets := await secrets_in(dom, whole_page=whole_page):
        await dom.in_each_frame(lambda frame: dom.call(frame, "coverSecrets", secrets))
        await dom.redrawn(after_change=False)  # a frame from another site draws in its own time


def _clipped(area: Json, beyond_viewport: bool) -> Json:
    scale = min(1, _LONGEST_SIDE / max(area["width"], area["height"]))
    return {"clip": area | {"scale": scale}, "captureBeyondViewport": beyond_viewport}


async def _corners(dom: Dom, selector: str) -> list[Json]:
    nest = [await find_one(dom, selector)]  # the element, and the frames around it
    while owner := await dom.owner(nest[-1].frame):
        nest.append(owner)
    for each in nest:
        await each.step("noteScroll")
    corners: list[Json] | Json = await nest[0].step("corners")
    if isinstance(corners, dict) or corners[0]["x"] == corners[1]["x"] or corners[0]["y"] == corners[1]["y"]:
        raise NotYet(f"{selector!r} has no area.")
    for owner in nest[1:]:
        corners = [await owner.step("lift", corner) for corner in corners]
    return corners
