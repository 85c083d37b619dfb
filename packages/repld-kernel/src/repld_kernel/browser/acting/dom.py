"""A page's frames and elements, as one operation sees them from our isolated world."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeVar

from repld_kernel.browser import limits, scripts
from repld_kernel.browser.acting.actor import Actor
from repld_kernel.browser.acting.refs import Node
from repld_kernel.browser.cdp.connection import Json, Session
from repld_kernel.browser.errors import BrowserTimeout, Refused
from repld_kernel.browser.masking import mask_text
from repld_kernel.records.preview import one_line

T = TypeVar("T")

_LONGEST_PAUSE_MS = 100


class Frame(NamedTuple):
    session: Session
    id: str
    parent_id: str | None
    loader_id: str


@dataclass(frozen=True)
class Element:
    dom: Dom
    frame: Frame
    object_id: str

    async def step(self, name: str, *arguments: Any) -> Any:
        """Run one of the steps in js/element.js."""
        options: Json = {"objectId": self.object_id, "returnByValue": True}
        return (await scripts.call(self.frame.session, "element.js", [name, *arguments], **options)).get("value")

    async def field(self) -> Element:
        """The control of a label, or else the element itself."""
        found = await scripts.call(self.frame.session, "element.js", ["field"], objectId=self.object_id)
        return Element(self.dom, self.frame, found["objectId"])

    async def node_id(self) -> int:
        reply = await self.frame.session.call("DOM.describeNode", objectId=self.object_id)
        return int(reply["node"]["backendNodeId"])

    async def accessible(self) -> Json:
        """Its node in Chrome's accessibility tree."""
        options = {"objectId": self.object_id, "fetchRelatives": False}
        node: Json = (await self.frame.session.call("Accessibility.getPartialAXTree", **options))["nodes"][0]
        return node

    async def describe(self) -> str:
        node = await self.accessible()
        role, name = role_of(node), name_of(node)
        if not name or role == "StaticText":
            context = await self.step("context")
            role, name = context.get("tag", role), "" if role == "textbox" else context.get("own", "")
        return f'{role} "{one_line(mask_text(name), 80)}"' if name else role


class Dom:
    """Use it in a `with` block, during which the page is awake and its elements are held."""

    def __init__(self, actor: Actor) -> None:
        self.actor = actor
        self.page = actor.page
        self.frames: dict[str, Frame] = {}
        self._held = ExitStack()

    def __enter__(self) -> Self:
        self._held.enter_context(self.actor.waker.awake())
        self.group = self._held.enter_context(scripts.object_group(self.page.sessions))
        return self

    def __exit__(self, *exception: object) -> None:
        self._held.close()

    @property
    def main(self) -> Frame:
        return self.frames[self.page.target_id]

    async def look(self) -> None:
        """Learn which frames there are now. Another site's frame that is frozen, such as an advert, is left out."""

        async def frames_of(session: Session) -> list[Frame]:
            within = limits.CALL_SECONDS if session is self.page.session else limits.CHILD_FRAME_SECONDS
            return list(_flatten(session, (await session.call("Page.getFrameTree", within))["frameTree"]))

        sessions = self.page.sessions
        found = await asyncio.gather(
            *(frames_of(each) if each is sessions[0] else _spared(frames_of(each)) for each in sessions)
        )
        self.frames = {frame.id: frame for frames in found for frame in frames or ()}

    async def in_each_frame(self, work: Callable[[Frame], Awaitable[T]]) -> list[T]:
        frames = self.frames.values()
        found = await asyncio.gather(*(_spared(work(each)) if each.parent_id else work(each) for each in frames))
        return [each for each in found if each is not None]

    async def run(self, frame: Frame, script: str, *arguments: Any, within: float = limits.CALL_SECONDS) -> Json:
        world = await self._world(frame.session, frame.id, within)
        options = {"executionContextId": world, "objectGroup": self.group}
        return await scripts.call(frame.session, script, arguments, within, **options)

    async def element(self, frame: Frame, node_id: int) -> Element:
        world = await self._world(frame.session, frame.id)
        reply = await frame.session.call(
            "DOM.resolveNode", backendNodeId=node_id, executionContextId=world, objectGroup=self.group
        )
        if "objectId" not in reply["object"]:
            raise Refused("That element has gone.")
        return Element(self, frame, reply["object"]["objectId"])

    async def document(self, frame: Frame) -> str:
        world = await self._world(frame.session, frame.id)
        options = {"expression": "document", "contextId": world, "objectGroup": self.group}
        return str((await frame.session.call("Runtime.evaluate", **options))["result"]["objectId"])

    async def owner(self, frame: Frame) -> Element | None:
        """The element that holds a frame."""
        if frame.parent_id is None:
            return None
        if frame.parent_id not in self.frames:
            raise Refused("That frame has gone.")
        parent = self.frames[frame.parent_id]
        reply = await parent.session.call("DOM.getFrameOwner", frameId=frame.id)
        return await self.element(parent, reply["backendNodeId"])

    def ref(self, frame: Frame, node_id: int) -> str:
        return self.actor.refs.name(Node(frame.id, frame.loader_id, node_id))

    async def redrawn(self, *, after_change: bool, within: float = limits.CALL_SECONDS) -> None:
        """Wait until the page has drawn again, or has left its document."""
        main = Frame(self.page.session, self.page.target_id, None, "")
        with suppress(Refused):
            self.page.title = (await self.run(main, "wait.js", after_change, _LONGEST_PAUSE_MS, within=within))["value"]

    async def _world(self, session: Session, frame_id: str, within: float = limits.CALL_SECONDS) -> int:
        reply = await session.call("Page.createIsolatedWorld", within, frameId=frame_id, worldName=self.page.world)
        return int(reply["executionContextId"])


async def _spared(work: Awaitable[T]) -> T | None:
    """A child frame may go away, or hang, without failing the operation."""
    with suppress(Refused, BrowserTimeout):
        return await work
    return None


def role_of(node: Json) -> str:
    return str(node.get("role", {}).get("value", "none"))


def name_of(node: Json) -> str:
    return " ".join(str(node.get("name", {}).get("value", "")).split())


def _flatten(session: Session, tree: Json) -> Iterator[Frame]:
    frame = tree["frame"]
    yield Frame(session, frame["id"], frame.get("parentId"), frame["loaderId"])
    for child in tree.get("childFrames", ()):
        yield from _flatten(session, child)
