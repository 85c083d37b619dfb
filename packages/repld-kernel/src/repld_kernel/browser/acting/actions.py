"""Pointer and keyboard actions. Each waits until its element is ready, sends its input once, and gives a receipt."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Coroutine, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing
from typing import Any

from repld_kernel.browser.acting import keys
from repld_kernel.browser.acting.actor import Actor
from repld_kernel.browser.acting.dom import Dom, Element
from repld_kernel.browser.acting.finding import NotYet, find_one, keep_trying
from repld_kernel.browser.acting.receipt import Receipt, followed
from repld_kernel.browser.cdp.connection import Json, Session
from repld_kernel.browser.errors import BrowserError, Refused
from repld_kernel.browser.page_values import marked
from repld_kernel.records.preview import one_line

_BUTTONS = {"left": 1, "right": 2, "middle": 4}
# Longer text goes in at once, as a paste would.
_KEYED_CHARS = 100


async def in_turn(actor: Actor, action: Coroutine[Any, Any, Receipt]) -> Receipt:
    """A tab has one focus and one pointer, so two actions at once would mix their input."""
    with closing(action):
        async with actor.input_lock:
            return await action


async def click(actor: Actor, selector: str, button: str, count: int, timeout: float) -> Receipt:
    if button not in _BUTTONS or count not in (1, 2, 3):
        raise BrowserError(f"button must be one of {', '.join(_BUTTONS)}, and count 1, 2 or 3.")
    with Dom(actor) as dom:
        element, point, name = await _point_at(dom, selector, timeout, to_click=True)
        events = [
            {"type": kind, **point, "button": button, "buttons": held, "clickCount": number + 1}
            for number in range(count)
            for kind, held in (("mousePressed", _BUTTONS[button]), ("mouseReleased", 0))
        ]
        async with _acting(dom, f"clicked {name}", timeout) as receipt:
            await _send(element.frame.session, "Input.dispatchMouseEvent", events)
    return receipt


async def hover(actor: Actor, selector: str, timeout: float) -> Receipt:
    with Dom(actor) as dom:
        element, point, name = await _point_at(dom, selector, timeout, to_click=False)
        async with _acting(dom, f"hovering over {name}", timeout) as receipt:
            await element.frame.session.call("Input.dispatchMouseEvent", type="mouseMoved", **point)
    return receipt


async def type_text(actor: Actor, selector: str, text: str, clear: bool, enter: bool, timeout: float) -> Receipt:
    with Dom(actor) as dom:
        element, name, field = await _prepare(dom, selector, timeout, "prepareTyping", text)
        session = element.frame.session
        async with _acting(dom, f"typed into {name}", timeout) as receipt:
            if field.get("needsPicker"):
                await element.step("setValue", text)
            else:
                await _type(session, text, clear, field["hasText"])
                held = await element.step("typedText")
                if clear and held is not None and held != text.replace("\r\n", "\n"):
                    receipt.notes.append(
                        f"The field changed the text: it holds {len(held)} characters, of {len(text)} typed."
                    )
            if enter:
                await _send(session, "Input.dispatchKeyEvent", keys.chord("Enter"))
    return receipt


async def press(actor: Actor, chord: str, selector: str | None, timeout: float) -> Receipt:
    page = actor.page
    events = keys.chord(chord)
    with Dom(actor) as dom:
        session, where = page.session, ""
        if selector is not None:
            element, name, _ = await _prepare(dom, selector, timeout, "focus")
            session, where = element.frame.session, f" in {name}"
        async with _acting(dom, f"pressed {chord}{where}", timeout) as receipt:
            await _send(session, "Input.dispatchKeyEvent", events)
    return receipt


async def select_option(actor: Actor, selector: str, options: Sequence[str], timeout: float) -> Receipt:
    with Dom(actor) as dom:
        element, name, _ = await _prepare(dom, selector, timeout, "choose", list(options))
        async with _acting(dom, f"selected {', '.join(options) or 'nothing'} in {name}", timeout) as receipt:
            await element.step("announceChange")
    return receipt


async def set_files(actor: Actor, selector: str, paths: Sequence[str], timeout: float) -> Receipt:
    with Dom(actor) as dom:
        element, name, _ = await _prepare(dom, selector, timeout, "fileInput", len(paths), hidden=True)
        field = await element.field()
        async with _acting(dom, f"set {len(paths)} files in {name}", timeout) as receipt:
            await element.frame.session.call("DOM.setFileInputFiles", files=list(paths), objectId=field.object_id)
    return receipt


@asynccontextmanager
async def _acting(dom: Dom, action: str, timeout: float) -> AsyncIterator[Receipt]:
    pill = dom.actor.pill
    dom.page.check()
    async with pill.unguarded(), AsyncExitStack() as sending:
        await sending.enter_async_context(pill.inert())
        async with followed(dom, action, timeout) as aftermath:
            try:
                yield aftermath.receipt
            except Refused as error:  # as when the input takes its own document away
                aftermath.receipt.notes.append(f"The input was cut short, so check its effect. {error}")
            await sending.aclose()


async def _send(session: Session, method: str, events: list[Json]) -> None:
    """All are sent before any reply, so that a dialog in between leaves no key or button down."""
    await asyncio.gather(*(session.call(method, **event) for event in events))


async def _type(session: Session, text: str, clear: bool, has_text: bool) -> None:
    """The field's text is selected when this starts."""
    if has_text and not (clear and text):
        await _send(session, "Input.dispatchKeyEvent", keys.chord("Delete" if clear else "ArrowRight"))
    # As keys, a line break would submit a chat message and a tab would leave the field.
    if len(text) <= _KEYED_CHARS and text.isprintable():
        await _send(session, "Input.dispatchKeyEvent", keys.typing(text))
    else:
        await session.call("Input.insertText", text=text)


async def _prepare(
    dom: Dom, selector: str, timeout: float, step: str, *arguments: Any, hidden: bool = False
) -> tuple[Element, str, Json]:
    async def attempt() -> tuple[Element, str, Json]:
        element = await find_one(dom, selector, hidden=hidden)
        name = await element.describe()
        return element, name, _checked(name, await element.step(step, *arguments))

    return await keep_trying(dom, attempt, timeout)


async def _point_at(dom: Dom, selector: str, timeout: float, *, to_click: bool) -> tuple[Element, Json, str]:
    """The point is in the viewport of the element's session, which is where its input goes."""
    recentre = False

    async def attempt() -> tuple[Element, Json, str]:
        nonlocal recentre
        element = await find_one(dom, selector)
        name = await element.describe()
        inner = point = target = _checked(name, await element.step("aim", to_click, recentre))["point"]
        frame, recentre = element.frame, True
        while owner := await dom.owner(frame):
            point, frame = _checked(name, await owner.step("lift", point)), owner.frame
            _checked(name, point.pop("obstacle", None))
            if frame.session is element.frame.session:
                target = point
        if to_click:
            # The pointer's arrival may move things.
            await element.frame.session.call("Input.dispatchMouseEvent", type="mouseMoved", **target)
            if not await element.step("isAt", inner):
                raise NotYet(f"{marked(name)} moves away from the pointer.")
        return element, target, name

    return await keep_trying(dom, attempt, timeout)


def _checked(name: str, outcome: Json | None) -> Json:
    """What a step of js/element.js gave, unless it could not be done."""
    outcome = outcome or {}
    if "refuse" in outcome:
        raise BrowserError(f"{marked(name)} {outcome['refuse']}.")
    if "wait" in outcome:
        detail = f": {marked(one_line(outcome['detail'], 600))}" if "detail" in outcome else "."
        raise NotYet(f"{marked(name)} {outcome['wait']}{detail}")
    return outcome
