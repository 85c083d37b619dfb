"""A page as a short outline. js/library/reading.js reads only what will be shown, so a large page costs little."""

from __future__ import annotations

import asyncio
import json
import re
from collections.abc import Iterator
from functools import partial

from repld_kernel.browser.acting.actor import Actor
from repld_kernel.browser.acting.dom import Dom, Element, Frame
from repld_kernel.browser.acting.finding import find_one, keep_trying
from repld_kernel.browser.acting.probing import probe_components, probe_listeners
from repld_kernel.browser.cdp.connection import Json
from repld_kernel.browser.errors import BrowserError
from repld_kernel.browser.globs import origin_of
from repld_kernel.browser.outline import lines
from repld_kernel.browser.outline.writer import Writer, scroll_words
from repld_kernel.browser.page_values import Outline, marked

_SEARCHED_CHARS = 500_000
# What is off the screen may label what is on it, so fewer are read only if the page is too large otherwise.
_ITEMS_OFF_SCREEN = (200, 3)


async def outline(
    actor: Actor, selector: str | None, find: str | None, items: int, chars: int, timeout: float
) -> Outline:
    page = actor.page
    needles = re.findall(r"\w+", find.lower()) if find else None
    options = {"items": items, "chars": _SEARCHED_CHARS if find else chars, "needles": needles}

    async def attempt() -> Outline:
        element = await find_one(dom, selector) if selector is not None else None
        frame = element.frame if element else dom.main
        reading = await _read(dom, frame, element.handle if element else None, options)
        if frame.parent_id is None:
            page.title = reading["title"]
        writer = Writer(origin_of(page.url), find)
        found = writer.document(reading)
        shown, is_cut = lines.fitted(lines.matching(found, find) if find else found, chars)
        heading = f'{lines.shown(page.url, 200)} "{lines.shown(page.title, 120)}"'
        text = writer.with_refs("\n".join([heading, *shown]), dom.ref)
        notes = [f"Lists are cut at {items} items; pass items= or find= for more."] * writer.cut_list
        if is_cut or (writer.cut_page and not find):
            notes.append(f"The outline is cut at {chars} characters; pass a selector or ref, find= or chars=.")
        elif writer.cut_page:
            notes.append(f"Only the first {_SEARCHED_CHARS:,} characters were searched; pass a selector or ref.")
        if find and not shown:
            notes.append(f"No line holds {find!r}.")
        if reading["scroll"]:
            notes.append(f"The page scrolls: {scroll_words(reading['scroll'])}.")
        return Outline("\n".join([marked(text), *notes]))

    with Dom(actor) as dom:
        return await keep_trying(dom, attempt, timeout)


async def secrets_in(dom: Dom, *, whole_page: bool) -> list[str]:
    """The texts that a picture could show, and that an outline would mask."""
    for items in [_SEARCHED_CHARS] if whole_page else _ITEMS_OFF_SCREEN:
        options = {"items": items, "chars": _SEARCHED_CHARS, "forPicture": True}
        writer = Writer("", None)
        writer.document(await _read(dom, dom.main, None, options))
        if not writer.cut_page:
            return list(writer.secrets)
    advice = "Picture what fits in the window, or pass" if whole_page else "To picture it as it is, pass"
    raise BrowserError(f"The page is too large to search for secrets. {advice} masked=False.")


async def _read(dom: Dom, frame: Frame, handle: int | None, options: Json) -> Json:
    """Each frame in it gets its own reading as `document`, or None if it does not answer."""
    library = await dom.library(frame)
    read = partial(dom.call, frame, "read", handle, options)
    # After a document's first reading the probes seldom learn anything, so a later one does not wait for them.
    first_try = [read()] if library.was_read else []
    learned = await asyncio.gather(probe_components(dom, frame), probe_listeners(dom, frame), *first_try)
    reading: Json = json.loads(learned[2] if first_try and not any(learned[:2]) else await read())
    library.was_read = True

    async def read_frame(node: Json) -> None:
        child = dom.frames.get((await Element(dom, frame, node["handle"]).node()).get("frameId", ""))
        node["document"] = child and await _read(dom, child, None, options)

    await asyncio.gather(*(dom.spared(read_frame(each)) for each in _frames_in(reading["flow"])))
    return reading | {"frame": frame}


def _frames_in(flow: list[object]) -> Iterator[Json]:
    for piece in flow:
        if isinstance(piece, dict):
            yield from [piece] if piece.get("role") == "iframe" else _frames_in(piece.get("flow", []))
