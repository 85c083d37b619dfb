"""A page's frames and elements, as one operation sees them."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self, TypeVar

from repld_kernel.browser import limits, scripts
from repld_kernel.browser.acting.actor import Actor
from repld_kernel.browser.acting.library import Library
from repld_kernel.browser.acting.refs import Node
from repld_kernel.browser.cdp.connection import Json, Session
from repld_kernel.browser.errors import BrowserTimeout, Refused
from repld_kernel.browser.page import frames_in
from repld_kernel.browser.page_values import masked_line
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
    dom: Dom = field(repr=False)
    frame: Frame
    handle: int

    async def step(self, name: str, *arguments: Any) -> Any:
        """Run one of the library's steps on it."""
        return await self.dom.call(self.frame, name, self.handle, *arguments)

    async def object_id(self) -> str:
        library = await self.dom.library(self.frame)
        found = await library.send("elementOf", self.handle, objectGroup=self.dom.group)
        if "objectId" not in found:
            raise Refused("That element has gone.")
        return str(found["objectId"])

    async def node(self) -> Json:
        """As Chrome's DOM domain describes it."""
        node: Json = (await self.frame.session.call("DOM.describeNode", objectId=await self.object_id()))["node"]
        return node

    async def node_id(self) -> int:
        return int((await self.node())["backendNodeId"])

    async def describe(self) -> str:
        return description(await self.step("describe"))


class Dom:
    """Use it in a `with` block, during which the page is awake and its objects are held."""

    def __init__(self, actor: Actor) -> None:
        self.actor = actor
        self.page = actor.page
        self.frames: dict[str, Frame] = {}
        self.silent = False
        """Some frame has not answered since the last `look`, so what was not found may be there."""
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
            tree = (await session.call("Page.getFrameTree", within))["frameTree"]
            return [Frame(session, each["id"], each.get("parentId"), each["loaderId"]) for each in frames_in(tree)]

        self.silent = False
        sessions = self.page.sessions
        found = await asyncio.gather(
            *(frames_of(each) if each is sessions[0] else self.spared(frames_of(each)) for each in sessions)
        )
        self.frames = {frame.id: frame for frames in found for frame in frames or ()}
        self.frames[self.page.target_id] = self.main._replace(parent_id=None)  # the tab may itself be a frame
        if not self.silent:
            for gone in self.actor.libraries.keys() - self.frames.keys():
                del self.actor.libraries[gone]

    async def in_each_frame(self, work: Callable[[Frame], Awaitable[T]]) -> list[T]:
        frames = self.frames.values()
        found = await asyncio.gather(*(self.spared(work(each)) if each.parent_id else work(each) for each in frames))
        return [each for each in found if each is not None]

    async def spared(self, work: Awaitable[T]) -> T | None:
        """A child frame may go away, or hang, without failing the operation."""
        try:
            return await work
        except (Refused, BrowserTimeout):
            self.silent = True
            return None

    async def library(self, frame: Frame) -> Library:
        known = self.actor.libraries.get(frame.id)
        if not known or known.is_lost or (known.session, known.loader_id) != (frame.session, frame.loader_id):
            known = await Library.install(frame.session, frame.id, frame.loader_id, self.page.world)
            self.actor.libraries[frame.id] = known
        return known

    async def call(self, frame: Frame, step: str, *arguments: Any) -> Any:
        # The operation's own deadline bounds a long step, such as a search of a huge page.
        return await (await self.library(frame)).call(step, *arguments, within=limits.LOAD_SECONDS)

    async def element(self, frame: Frame, node_id: int) -> Element:
        library = await self.library(frame)
        return Element(self, frame, await library.call("handleOf", await library.resolve(node_id, self.group)))

    async def owner(self, frame: Frame) -> Element | None:
        """The element that holds a frame."""
        if frame.parent_id is None:
            return None
        if frame.parent_id not in self.frames:
            raise Refused("That frame has gone.")
        parent = self.frames[frame.parent_id]
        reply = await parent.session.call("DOM.getFrameOwner", frameId=frame.id)
        return await self.element(parent, reply["backendNodeId"])

    def ref(self, frame: Frame, handle: int) -> str:
        return self.actor.refs.name(Node(frame.id, frame.loader_id, handle))

    async def redrawn(self, *, after_change: bool, within: float = limits.CALL_SECONDS) -> None:
        """Wait until the page has drawn again, or has left its document."""
        page = self.page
        with suppress(Refused):
            world = await page.session.call(
                "Page.createIsolatedWorld", within, frameId=page.target_id, worldName=page.world
            )
            arguments = [after_change, _LONGEST_PAUSE_MS]
            page.title = (await scripts.call(page.session, "wait.js", arguments, within, **world))["value"]


def description(facts: Json) -> str:
    """What the library's `describe` gave, as a message says it."""
    role, name = one_line(facts.get("role", "an element that has gone"), 80), facts.get("name")
    return f'{role} "{masked_line(name, 80)}"' if name else role
