"""Finds the elements that a selector names, in every frame, and waits for them."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from repld_kernel.browser.acting.dom import Dom, Element, Frame, name_of, role_of
from repld_kernel.browser.acting.selectors import NO_MATCH, Selector, parse
from repld_kernel.browser.cdp.connection import unresponsive
from repld_kernel.browser.errors import BrowserError, BrowserTimeout, Refused, ScriptError
from repld_kernel.browser.masking import mask_text
from repld_kernel.browser.page_values import marked
from repld_kernel.records.preview import one_line

T = TypeVar("T")

_CANDIDATES = 8
_SHORTEST_TRY_SECONDS = 3
_FIELDS = """
    input:not([type=hidden]), textarea, select, meter, output, progress, [contenteditable], button[aria-label],
    [role=textbox], [role=searchbox], [role=combobox], [role=listbox], [role=checkbox], [role=radio], [role=switch],
    [role=slider], [role=spinbutton]
"""


class NotYet(Exception):
    """The page is not ready for this, but may become so. The text says why."""


class StaleRef(BrowserError):
    """The element of a ref has gone."""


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
        lines = await asyncio.gather(*map(_candidate, matches.elements[:_CANDIDATES]))
        listed = marked("\n".join(lines))
        raise BrowserError(f"{selector!r} matches {matches.total} elements. Use a ref, or narrow it:\n{listed}")
    if matches.in_pill:
        raise BrowserError(f"{selector!r} is part of the repld pill, which only your human may use.")
    raise NotYet(nothing_matches(selector, matches))


def nothing_matches(selector: str, matches: Matches) -> str:
    if matches.hidden:
        return f"{selector!r} matches {matches.hidden} hidden elements, and no visible one."
    return f"Nothing matches {selector!r}. `await tab.tree()` shows what is there."


async def find(dom: Dom, text: str, *, hidden: bool = False) -> Matches:
    selector = parse(text)
    if selector.kind == "ref":
        return await _by_ref(dom, selector.value, hidden)
    if selector.kind == "css" and "repld-pill" in selector.value:
        return Matches(in_pill=True)
    search = {"role": _by_role, "label": _by_label}.get(selector.kind, _by_script)
    by_frame = await dom.in_each_frame(lambda frame: search(dom, frame, selector, hidden))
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
    if node and frame and frame.loader_id == node.loader_id:
        with suppress(Refused):
            element = await dom.element(frame, node.node_id)
            standing = await element.step("standing")
            if isinstance(standing, str):
                found = standing == "visible" or (hidden and standing == "hidden")
                return Matches([element] * found, int(found), int(standing == "hidden"), in_pill=standing == "pill")
    raise StaleRef(f"The page has no element {ref} now. `await tab.tree()` gives the present refs.")


async def _by_script(dom: Dom, frame: Frame, selector: Selector, hidden: bool, most: int = _CANDIDATES) -> Matches:
    kind = "exact text" if selector.kind == "text" and not selector.worst_rank else selector.kind
    try:
        array = await dom.run(frame, "find.js", kind, selector.value, most, hidden)
    except ScriptError:
        if selector.kind != "css":
            raise
        forms = 'text=Save, label=Email, role=button[name="Save"] or a ref such as e12'
        raise BrowserError(f"{selector.value!r} is not valid CSS. The other selectors are {forms}.") from None
    reply = await frame.session.call("Runtime.getProperties", objectId=array["objectId"], ownProperties=True)
    values = {each["name"]: each["value"] for each in reply["result"]}
    elements = [Element(dom, frame, value["objectId"]) for name, value in values.items() if name.isdigit()]
    return Matches(elements, values["total"]["value"], values["hidden"]["value"], values["rank"]["value"])


async def _by_role(dom: Dom, frame: Frame, selector: Selector, hidden: bool) -> Matches:
    if frame.parent_id is None:
        document = await dom.document(frame)
        reply = await frame.session.call("Accessibility.queryAXTree", objectId=document, role=selector.role)
    else:  # a query waits for the next redraw, which a frame out of view never gets
        reply = await frame.session.call("Accessibility.getFullAXTree", frameId=frame.id)
    nodes = [each for each in reply["nodes"] if role_of(each) == selector.role and "backendDOMNodeId" in each]
    nodes = [each for each in nodes if not each["ignored"]]
    rank, nodes = _best(selector, nodes, [name_of(node) for node in nodes])
    elements = await asyncio.gather(*(dom.element(frame, node["backendDOMNodeId"]) for node in nodes[:50]))
    standings = await asyncio.gather(*(element.step("standing") for element in elements))
    visible = [element for element, standing in zip(elements, standings, strict=True) if standing == "visible"]
    total = len(visible) + (len(nodes) - len(elements) if visible else 0)
    return Matches(visible, total, standings.count("hidden"), rank, "pill" in standings)


async def _by_label(dom: Dom, frame: Frame, selector: Selector, hidden: bool) -> Matches:
    fields = (await _by_script(dom, frame, Selector("css", _FIELDS), False, most=10_000)).elements
    nodes = await asyncio.gather(*(each.accessible() for each in fields))
    rank, fields = _best(selector, fields, [name_of(node) for node in nodes])
    return Matches(fields, len(fields), rank=rank)


def _best(selector: Selector, things: list[T], names: list[str]) -> tuple[int, list[T]]:
    ranks = [selector.rank(name) for name in names]
    best = min(ranks, default=NO_MATCH)
    return best, [thing for thing, rank in zip(things, ranks, strict=True) if rank == best != NO_MATCH]


async def _candidate(element: Element) -> str:
    ref = element.dom.ref(element.frame, await element.node_id())
    around = one_line(mask_text((await element.step("context")).get("around", "")), 60)
    return f"[{ref}] {await element.describe()}" + (f" in: {around}" if around else "")
