"""Finds the elements that a selector names, in every frame, and waits for them."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from repld_kernel.browser.acting.dom import Dom, Element, Frame, description
from repld_kernel.browser.acting.probing import probe_components, probe_listeners
from repld_kernel.browser.acting.selectors import Selector, parse
from repld_kernel.browser.cdp.connection import Json, unresponsive
from repld_kernel.browser.errors import BrowserError, BrowserTimeout, Refused, ScriptError
from repld_kernel.browser.page_values import marked, masked_line

T = TypeVar("T")

_CANDIDATES = 8
_SHORTEST_TRY_SECONDS = 3


class NotYet(Exception):
    """The page is not ready for this, but may become so. The text says why."""


class StaleRef(BrowserError):
    """The element of a ref has gone, or now stands for something else."""


@dataclass
class Matches:
    elements: list[Element] = field(default_factory=list)
    """The first few."""
    total: int = 0
    hidden: int = 0
    rank: int = 0
    in_pill: bool = False


async def keep_trying(dom: Dom, attempt: Callable[[], Awaitable[T]], timeout: float) -> T:
    """Try again each time that the page changes. An attempt must be safe to repeat."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            async with asyncio.timeout(max(deadline - time.monotonic(), _SHORTEST_TRY_SECONDS)):
                await dom.look()
                return await attempt()
        except NotYet as error:
            reason = str(error)
        except Refused as error:
            reason = f"The page kept changing. {error}"
        except TimeoutError:
            raise unresponsive(max(timeout, _SHORTEST_TRY_SECONDS)) from None
        if time.monotonic() >= deadline:
            raise BrowserTimeout(f"Gave up after {timeout:g} s. {reason}")
        with suppress(BrowserTimeout):
            await dom.redrawn(after_change=True, within=deadline - time.monotonic())


async def find_one(dom: Dom, selector: str, *, hidden: bool = False) -> Element:
    """The one visible match. With `hidden`, one that is not visible will do if there is no other."""
    matches = await find(dom, selector, hidden=hidden)
    if matches.total == 1:
        return matches.elements[0]
    if matches.total > 1:
        shown = matches.elements[:_CANDIDATES]
        facts = await asyncio.gather(*(each.step("candidate") for each in shown))
        lines = [candidate(dom, each.frame, told) for each, told in zip(shown, facts, strict=True) if "handle" in told]
        listed = marked("\n".join(lines))
        raise BrowserError(f"{selector!r} matches {matches.total} elements. Use a ref, or narrow it:\n{listed}")
    if matches.in_pill:
        raise BrowserError(f"{selector!r} is part of the repld pill, which only your human may use.")
    raise NotYet(nothing_matches(selector, matches))


def nothing_matches(selector: str, matches: Matches) -> str:
    if matches.hidden:
        return f"{selector!r} matches {matches.hidden} hidden elements, and no visible one."
    return f"Nothing matches {selector!r}. `await tab.tree()` shows what is there."


def candidate(dom: Dom, frame: Frame, facts: Json) -> str:
    """What the library's `candidate` gave, as a line with a ref."""
    around = masked_line(facts["around"], 60)
    return f"[{dom.ref(frame, facts['handle'])}] {description(facts)}" + (f" in: {around}" if around else "")


async def find(dom: Dom, text: str, *, hidden: bool = False) -> Matches:
    selector = parse(text)
    if selector.kind == "ref":
        return await _by_ref(dom, selector.value, hidden)
    if selector.kind == "css" and "repld-pill" in selector.value:
        return Matches(in_pill=True)
    by_frame = await dom.in_each_frame(lambda frame: _in_frame(dom, frame, selector, hidden))
    best = min((each.rank for each in by_frame if each.total), default=0)
    return Matches(
        elements=[element for each in by_frame if each.rank == best for element in each.elements],
        total=sum(each.total for each in by_frame if each.rank == best),
        hidden=sum(each.hidden for each in by_frame),
        in_pill=any(each.in_pill for each in by_frame),
    )


async def _by_ref(dom: Dom, ref: str, hidden: bool) -> Matches:
    node = dom.actor.refs.find(ref)
    frame = dom.frames.get(node.frame_id) if node else None
    if node and not frame and dom.silent:
        raise NotYet(f"The frame of {ref} does not answer.")
    if node and frame and frame.loader_id == node.loader_id:
        told = await dom.call(frame, "standing", node.handle)
        if (standing := told["is"]) == "changed":
            now = marked(candidate(dom, frame, told["now"]))
            raise StaleRef(f"{ref} is not what it was when you got that ref. Its element is now {now}")
        if standing != "gone":
            found = standing == "visible" or (hidden and standing == "hidden")
            elements = [Element(dom, frame, node.handle)] * found
            return Matches(elements, int(found), int(standing == "hidden"), in_pill=standing == "pill")
    raise StaleRef(f"The page has no element {ref} now. `await tab.tree()` gives the present refs.")


async def _in_frame(dom: Dom, frame: Frame, selector: Selector, hidden: bool) -> Matches:
    await probe_components(dom, frame)
    if selector.role == "clickable":
        await probe_listeners(dom, frame)
    asked = {"kind": selector.kind, "value": selector.value, "worstRank": selector.worst_rank, "role": selector.role}
    try:
        found = await dom.call(frame, "find", asked, hidden)
    except ScriptError:
        if selector.kind != "css":
            raise
        forms = 'text=Save, label=Email, role=button[name="Save"] or a ref such as e12'
        raise BrowserError(f"{selector.value!r} is not valid CSS. The other selectors are {forms}.") from None
    if frame.parent_id and found["total"] and not hidden and not await _is_shown(dom, frame):
        return Matches(hidden=found["total"] + found["hidden"])
    elements = [Element(dom, frame, handle) for handle in found["handles"]]
    return Matches(elements, found["total"], found["hidden"], found["rank"], found["inPill"])


async def _is_shown(dom: Dom, frame: Frame) -> bool:
    """A document cannot tell that its frame is hidden."""
    while owner := await dom.owner(frame):
        if (await owner.step("standing"))["is"] != "visible":
            return False
        frame = owner.frame
    return True
