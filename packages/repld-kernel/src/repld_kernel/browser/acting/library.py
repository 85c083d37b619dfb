"""Our JavaScript in one document. It lives in an isolated world, which the page's scripts cannot reach."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cache
from typing import Any

from repld_kernel.browser import limits, scripts
from repld_kernel.browser.cdp.connection import Json, Session
from repld_kernel.browser.errors import Refused
from repld_kernel.browser.scripts import Remote

_FILES = (
    "layout", "scrolling", "roles", "names", "states", "handles", "finding", "probing", "relevance", "reading",
    "aiming", "witness", "fields", "choices", "covering", "steps",
)  # fmt: skip
_CALL = "function (...args) { return this(...args) }"


@dataclass
class Library:
    session: Session
    loader_id: str
    context_id: int
    object_id: str
    document_in_page: str = ""
    """The document as an object of the page's own world."""
    listeners: set[int] = field(default_factory=set)
    """Chrome's ids of the nodes that it has been told are listening."""
    was_read: bool = False
    is_lost: bool = False

    @classmethod
    async def install(cls, session: Session, frame_id: str, loader_id: str, world: str) -> Library:
        made = await session.call("Page.createIsolatedWorld", frameId=frame_id, worldName=world)
        context_id = made["executionContextId"]
        reply = await session.call("Runtime.evaluate", expression=_source(), contextId=context_id)
        library = cls(session, loader_id, context_id, scripts.result_of(reply)["objectId"])
        library.document_in_page = await library.in_page((await library.send("document"))["objectId"])
        return library

    async def call(self, step: str, *arguments: Any, within: float = limits.CALL_SECONDS) -> Any:
        """The value of one of the steps in js/library/steps.js."""
        return (await self.send(step, *arguments, within=within, returnByValue=True)).get("value")

    async def send(self, step: str, *arguments: Any, within: float = limits.CALL_SECONDS, **options: Any) -> Json:
        """The same, as Chrome's `RemoteObject`."""
        try:
            reply = await self.session.call(
                "Runtime.callFunctionOn", within, **self._command(step, arguments), **options
            )
        except Refused:
            self.is_lost = True
            raise
        return scripts.result_of(reply)

    def post(self, step: str) -> None:
        self.session.post("Runtime.callFunctionOn", **self._command(step, ()), returnByValue=True)

    async def resolve(self, node_id: int, group: str) -> Remote:
        """The node that Chrome knows by this id."""
        options = {"backendNodeId": node_id, "executionContextId": self.context_id, "objectGroup": group}
        found = (await self.session.call("DOM.resolveNode", **options))["object"]
        if "objectId" not in found:
            raise Refused("That element has gone.")
        return Remote(found["objectId"])

    async def in_page(self, object_id: str) -> str:
        """One of our nodes, as an object of the page's own world."""
        node_id = (await self.session.call("DOM.describeNode", objectId=object_id))["node"]["backendNodeId"]
        return str((await self.session.call("DOM.resolveNode", backendNodeId=node_id))["object"]["objectId"])

    def _command(self, step: str, arguments: tuple[Any, ...]) -> Json:
        return {
            "objectId": self.object_id,
            "functionDeclaration": _CALL,
            "arguments": scripts.as_arguments([step, *arguments]),
            "awaitPromise": True,
        }


@cache
def _source() -> str:
    body = "\n".join(scripts.source(f"library/{name}.js") for name in _FILES)
    return f'globalThis[Symbol.for("repld library")] ??= (() => {{ "use strict";\n{body}}})()'
