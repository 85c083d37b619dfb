"""What every gesture does: take its turn, wait for its element, send input, and follow what comes of it."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Coroutine, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing, contextmanager, suppress
from typing import Any, NamedTuple

from repld_kernel.browser import limits, scripts
from repld_kernel.browser.acting.actor import Actor
from repld_kernel.browser.acting.dom import Dom, Element
from repld_kernel.browser.acting.finding import NotYet, candidate, find_one, keep_trying
from repld_kernel.browser.acting.receipt import Aftermath, Receipt, followed
from repld_kernel.browser.cdp.connection import Json, Session
from repld_kernel.browser.errors import BrowserError, Refused, ScriptError
from repld_kernel.browser.page_values import marked, masked_line

_LONGEST_TIMER_MS = 500


class Prepared(NamedTuple):
    element: Element
    name: str
    facts: Json


async def in_turn(actor: Actor, action: Coroutine[Any, Any, Receipt]) -> Receipt:
    """A tab has one focus and one pointer, so two actions at once would mix their input."""
    with closing(action):
        async with actor.input_lock:
            return await action


async def prepare(
    dom: Dom, selector: str, timeout: float, step: str, *arguments: Any, hidden: bool = False
) -> Prepared:
    """Wait until one of the library's steps can be done on the selector's element."""

    async def attempt() -> Prepared:
        element = await find_one(dom, selector, hidden=hidden)
        name = await element.describe()
        return Prepared(element, name, checked(element, name, await element.step(step, *arguments)))

    return await keep_trying(dom, attempt, timeout)


def checked(element: Element, name: str, outcome: Json | None) -> Json:
    """What a step gave, unless it could not be done."""
    outcome = outcome or {}
    detail = f": {marked(masked_line(outcome['detail'], 600))}" if "detail" in outcome else "."
    if "refuse" in outcome:
        other = f" {marked(candidate(element.dom, element.frame, outcome['other']))}" if "other" in outcome else detail
        raise BrowserError(f"{marked(name)} {outcome['refuse']}{other}")
    if "wait" in outcome:
        raise NotYet(f"{marked(name)} {outcome['wait']}{detail}")
    return outcome


@asynccontextmanager
async def acting(dom: Dom, session: Session, action: str, timeout: float) -> AsyncIterator[Aftermath]:
    """Wrap the input that goes to `session`. The receipt is whole once the block has ended."""
    pill = dom.actor.pill
    dom.page.check()
    async with pill.unguarded(), AsyncExitStack() as watching, AsyncExitStack() as sending:
        await sending.enter_async_context(pill.inert())
        watching.enter_context(_holding_choosers(session))
        timers = await watching.enter_async_context(_noting_timers(dom, session))
        async with followed(dom, action, timeout) as aftermath:
            if timers:
                aftermath.timers = lambda: session.call(
                    "Runtime.callFunctionOn", limits.QUIET_SECONDS, **timers, awaitPromise=True
                )
            try:
                yield aftermath
            except Refused as error:  # as when the input takes its own document away
                aftermath.receipt.notes.append(f"The input was cut short, so check its effect. {error}")
            await sending.aclose()


@contextmanager
def witnessed(element: Element) -> Iterator[None]:
    """However the block ends, the witness that a step began stops guarding the page."""
    try:
        yield
    finally:
        if library := element.dom.actor.libraries.get(element.frame.id):
            library.post("endWitness")


async def send(session: Session, events: Sequence[Json]) -> None:
    """All are sent before any reply, so that a dialog in between leaves no key or button down."""
    methods = ["Input.dispatchMouseEvent" if "x" in event else "Input.dispatchKeyEvent" for event in events]
    await asyncio.gather(*(session.call(method, **event) for method, event in zip(methods, events, strict=True)))


@contextmanager
def _holding_choosers(session: Session) -> Iterator[None]:
    """A file chooser that our input opens is reported to us, and not shown to the human."""
    session.post("Page.setInterceptFileChooserDialog", enabled=True)
    try:
        yield
    finally:
        session.post("Page.setInterceptFileChooserDialog", enabled=False)


@asynccontextmanager
async def _noting_timers(dom: Dom, session: Session) -> AsyncIterator[Json | None]:
    """Gives the call that ends js/timers.js, unless the page would not run that."""
    ending = None
    with suppress(Refused, ScriptError):
        code = f"({scripts.source('timers.js')})({_LONGEST_TIMER_MS})"
        found = scripts.result_of(await session.call("Runtime.evaluate", expression=code, objectGroup=dom.group))
        ending = {"objectId": found["objectId"], "functionDeclaration": "function () { return this() }"}
    try:
        yield ending
    finally:
        if ending:
            session.post("Runtime.callFunctionOn", **ending, returnByValue=True)
