"""Brings the pointer to an element, or to a point."""

from __future__ import annotations

import asyncio
from typing import NamedTuple

from repld_kernel.browser.acting.dom import Dom, Element, description
from repld_kernel.browser.acting.finding import NotYet, find_one, keep_trying
from repld_kernel.browser.acting.probing import probe_listeners
from repld_kernel.browser.cdp.connection import Json, Session
from repld_kernel.browser.errors import BrowserError
from repld_kernel.browser.gestures.sending import checked
from repld_kernel.browser.page_values import marked

Offset = tuple[float, float]


class Spot(NamedTuple):
    """An element, a point from its top left corner, or with no element a point of the viewport."""

    target: str | Element | None
    at: Offset | None = None


class Aim(NamedTuple):
    element: Element
    name: str
    session: Session
    point: Json
    """In the viewport of the session, which is where its input goes."""
    in_page: Json
    """The same point in the tab's viewport."""


async def aim(dom: Dom, spot: Spot, timeout: float, *, to_press: bool = False, to_click: bool = False) -> Aim:
    """`to_press` keeps off the controls inside it. `to_click` also moves there, and starts the library's witness."""
    recentre = False

    async def attempt() -> Aim:
        nonlocal recentre
        if spot.target is None:
            return await _at_point(dom, spot.at or (0, 0))
        element = await find_one(dom, spot.target) if isinstance(spot.target, str) else spot.target
        name, has_parts = await asyncio.gather(element.describe(), element.step("hasParts"))
        if has_parts and (to_press or to_click):
            await probe_listeners(dom, element.frame, element)
        options = {"toPress": to_press or to_click, "toClick": to_click, "recentre": recentre, "at": spot.at}
        found = checked(element, name, await element.step("aim", options))
        in_page = point = found["point"]
        frame, recentre = element.frame, True
        while owner := await dom.owner(frame):
            in_page, frame = checked(element, name, await owner.step("lift", in_page)), owner.frame
            checked(element, name, in_page.pop("obstacle", None))
            if frame.session is element.frame.session:
                point = in_page
        if to_click:
            await element.frame.session.call("Input.dispatchMouseEvent", type="mouseMoved", **point)
            # The pointer's arrival may move things, or reveal a button under it.
            if await element.step("witnessPress", found, spot.at is not None) is not True:
                raise NotYet(f"{marked(name)} moves away from the pointer.")
        if spot.at:
            name += f" at {_written(spot.at)}" + (f", on {description(found['other'])}" if found.get("other") else "")
        return Aim(element, name, element.frame.session, point, in_page)

    return await keep_trying(dom, attempt, timeout)


async def viewport_size(dom: Dom) -> tuple[int, int]:
    reply = await dom.page.session.call("Runtime.evaluate", expression="[innerWidth, innerHeight]", returnByValue=True)
    width, height = reply["result"]["value"]
    return width, height


async def _at_point(dom: Dom, at: Offset) -> Aim:
    handle = await dom.call(dom.main, "elementAt", *at)
    if not handle:
        width, height = await viewport_size(dom)
        raise BrowserError(f"{_written(at)} is outside the viewport, which is {width} by {height} pixels.")
    element, point = Element(dom, dom.main, handle), {"x": at[0], "y": at[1]}
    return Aim(element, f"{await element.describe()} at {_written(at)}", dom.page.session, point, point)


def _written(at: Offset) -> str:
    return f"({at[0]:g}, {at[1]:g})"
