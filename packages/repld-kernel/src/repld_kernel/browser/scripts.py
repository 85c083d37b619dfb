"""Runs JavaScript in a page. Our values travel as arguments, and are never part of a script's text."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from repld_kernel.browser import limits
from repld_kernel.browser.cdp.connection import Json, Session
from repld_kernel.browser.cdp.remote_objects import thrown
from repld_kernel.browser.errors import ScriptError
from repld_kernel.browser.page_values import marked
from repld_kernel.masking import mask_text


class Remote(NamedTuple):
    """An argument that is an object in the page."""

    object_id: str


def as_arguments(values: Sequence[Any]) -> list[Json]:
    return [{"objectId": each.object_id} if isinstance(each, Remote) else {"value": each} for each in values]


@cache
def source(name: str) -> str:
    """A file under js/. Each script there is one function."""
    return (Path(__file__).parent / "js" / name).read_text(encoding="utf-8")


async def call(
    session: Session, script: str, arguments: Sequence[Any], within: float = limits.CALL_SECONDS, **options: Any
) -> Json:
    """Call one of our scripts, and give Chrome's `RemoteObject` for its result."""
    reply = await session.call(
        "Runtime.callFunctionOn",
        within,
        functionDeclaration=source(script),
        arguments=as_arguments(arguments),
        awaitPromise=True,
        **options,
    )
    return result_of(reply)


def result_of(reply: Json) -> Json:
    if "exceptionDetails" in reply:
        text = thrown(reply["exceptionDetails"]).removeprefix("Uncaught ").removeprefix("(in promise) ")
        raise ScriptError(marked(mask_text(text[: limits.CONSOLE_CHARS]).partition("\n    at <anonymous>")[0]))
    result: Json = reply["result"]
    return result


@contextmanager
def object_group(sessions: Sequence[Session]) -> Iterator[str]:
    """A name under which Chrome keeps the page's objects alive for us, until the block ends."""
    group = os.urandom(6).hex()
    try:
        yield group
    finally:
        for session in sessions:
            session.post("Runtime.releaseObjectGroup", objectGroup=group)
