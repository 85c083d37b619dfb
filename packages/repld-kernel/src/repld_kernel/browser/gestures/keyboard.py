"""Typing into fields, setting sliders, and pressing keys."""

from __future__ import annotations

import math
import re
import unicodedata
from contextlib import suppress

from repld_kernel.browser.acting.actor import Actor
from repld_kernel.browser.acting.dom import Dom, Element, description
from repld_kernel.browser.acting.receipt import Aftermath, Receipt
from repld_kernel.browser.cdp.connection import Session
from repld_kernel.browser.errors import ActionFailed, BrowserError
from repld_kernel.browser.gestures import keys
from repld_kernel.browser.gestures.sending import Prepared, acting, prepare, send, witnessed
from repld_kernel.browser.page_values import marked
from repld_kernel.masking import mask, note_password
from repld_kernel.records.preview import one_line

# Longer text goes in at once, as a paste would.
_KEYED_CHARS = 100
_MOST_SLIDER_STEPS = 2000
# A number as any country writes it. A point or a comma before three digits is taken to group thousands.
_AMOUNT = re.compile(
    r"[$€£¥ ]*(?P<sign>-?)[$€£¥]?(?P<whole>\d{1,30}(?:[.,'\s]\d{3})*)(?:[.,](?P<fraction>\d*))?[$€£¥%\s]*"
)


async def press(actor: Actor, chord: str, selector: str | None, timeout: float) -> Receipt:
    events = keys.chord(chord)
    with Dom(actor) as dom:
        session, where = actor.page.session, ""
        if selector is not None:
            element, name, _ = await prepare(dom, selector, timeout, "prepareKeys")
            session, where = element.frame.session, f" in {name}"
        async with acting(dom, session, f"pressed {chord}{where}", timeout) as aftermath:
            await send(session, events)
    return aftermath.receipt


async def type_text(actor: Actor, selector: str, text: str, clear: bool, enter: bool, timeout: float) -> Receipt:
    with Dom(actor) as dom:
        field = await prepare(dom, selector, timeout, "prepareTyping", text)
        session, problem, is_ours = field.element.frame.session, None, False
        if field.facts.get("isPassword"):
            note_password(text)  # the form may send it under any name
        with witnessed(field.element):
            async with acting(dom, session, f"typed into {field.name}", timeout) as aftermath:
                await _enter(field, text, clear)
                seen = await aftermath.unless_leaving(dom.call(field.element.frame, "endWitness")) or {}
                is_ours = not seen.get("handedOver")
                if strayed_to := seen.get("strayedTo"):
                    problem = f"The page moved the focus to {marked(description(strayed_to))}, so the typing stopped."
                elif enter:
                    problem = await _check(field, text, clear, aftermath) if is_ours else None
                    if not problem:
                        await send(session, keys.chord("Enter"))
        if is_ours and not enter and not problem:  # a page may take a moment to put a value back
            problem = await _check(field, text, clear, aftermath)
        if problem:
            aftermath.receipt.action = f"tried to type into {field.name}"
            raise ActionFailed(problem + " Enter was not pressed." * enter, aftermath.receipt)
    return aftermath.receipt


async def _enter(field: Prepared, text: str, clear: bool) -> None:
    element, kind = field.element, field.facts["kind"]
    session = element.frame.session
    if kind == "picker":
        await element.step("setValue", text)
    elif kind == "range":
        await send(session, keys.chord(await element.step("approachValue", text)))
        await element.step("releaseSlider")
    elif kind == "slider":
        await _slide(element, field.name, text)
    else:
        has_text = bool(field.facts["before"])
        if kind == "proxy" and has_text:  # a code editor keeps its own selection
            await send(session, keys.chord(await element.dom.call(element.frame, "commandKey") + "+a"))
        await _type(session, text, clear, has_text)


async def _type(session: Session, text: str, clear: bool, has_text: bool) -> None:
    """The field's text is selected when this starts."""
    if has_text and not (clear and text):
        await send(session, keys.chord("Delete" if clear else "ArrowRight"))
    # As keys, a line break would submit a chat message and a tab would leave the field.
    if len(text) <= _KEYED_CHARS and text.isprintable():
        await send(session, keys.typing(text))
    else:
        await session.call("Input.insertText", text=text)


async def _slide(element: Element, name: str, text: str) -> None:
    """An ARIA slider has no value to set, so press arrows. The first one tells how far each goes."""
    goal, now = _number(text), _number(await element.step("heldBy"))
    if math.isnan(goal) or math.isnan(now):
        raise BrowserError(f"{marked(name)} is a slider. It takes a number, if it reports one; else use tab.key().")
    presses, left = 1, _MOST_SLIDER_STEPS
    while now != goal and 0 < presses <= left:
        await send(element.frame.session, keys.chord("ArrowRight" if goal > now else "ArrowLeft") * presses)
        await element.dom.redrawn(after_change=False)
        before, now = now, _number(await element.step("heldBy"))
        if not abs(goal - now) < abs(goal - before):
            return
        left, presses = left - presses, round(abs(goal - now) / (abs(now - before) / presses))


async def _check(field: Prepared, text: str, clear: bool, aftermath: Aftermath) -> str | None:
    """What is wrong with the value that the field now holds. A change of form alone is only noted."""
    kind, before = field.facts["kind"], field.facts.get("before", "")
    if kind == "proxy":
        aftermath.receipt.notes.append("The page shows this text outside the field, so look at what it made of it.")
        return None
    held = await aftermath.unless_leaving(field.element.step("heldBy"))
    wanted = (text if clear else before + text).replace("\r\n", "\n")
    if not isinstance(held, str) or held == wanted or (kind == "editor" and held.split() == wanted.split()):
        return None
    is_secret = field.facts.get("isPassword")
    holds = f"{len(held)} characters" if is_secret else marked(f'"{one_line(mask(held, field.name), 120)}"')
    if kind in ("range", "slider"):
        return None if _number(held) == _number(text) else f"The slider stands at {holds}."
    if kind == "editor" and _letters(held) == _letters(wanted) and held != before:
        return None
    # An editor may rightly turn marks into styles, or draw only a part of a long text.
    if held == before if kind == "editor" else _has_lost(wanted, held):
        return f"The field did not keep the text: it holds {holds}."
    aftermath.receipt.notes.append(f"The field changed the text to {holds}.")
    return None


def _has_lost(wanted: str, held: str) -> bool:
    """Whether `held` says something else, and is not just `wanted` in another form."""
    if _number(held) == _number(wanted):
        return False
    is_code = re.match(r"0\d", wanted)  # such as a month and a year, which a field may part with a point
    if not is_code and (typed := _AMOUNT.fullmatch(wanted)) and (kept := _AMOUNT.fullmatch(held)):
        return _amount(typed) != _amount(kept)
    return _letters(wanted) not in _letters(held) or bool(held) != bool(wanted)


def _amount(number: re.Match[str]) -> tuple[str, int, str]:
    return number["sign"], int(_letters(number["whole"])), (number["fraction"] or "").rstrip("0")


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text))).casefold()


def _number(text: object) -> float:
    with suppress(ValueError):
        return float(str(text))
    return math.nan
