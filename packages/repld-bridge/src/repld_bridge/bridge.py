"""One agent's door to one project's kernel."""

from __future__ import annotations

import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from types import TracebackType
from typing import Any, Self

import anyio
import mcp_types as types
from mcp.server.runner import serve_loop

from repld_bridge import replies, resources, tools
from repld_bridge.agent import Agent
from repld_bridge.gists import overview
from repld_bridge.gists.toolbox import Toolbox
from repld_bridge.server import RepldServer
from repld_bridge.texts import read_text
from repld_kernel.client import find_project, new_task_id
from repld_kernel.errors import RepldError
from repld_kernel.protocol.views import Event
from repld_kernel.records.preview import clean

# Some hosts cut the instructions here.
_INSTRUCTION_CHARS = 2048
_GIST_LIST_CHARS = 1100


class Bridge:
    """Use it as `async with Bridge(project) as bridge`, on asyncio.

    It touches none of the host's stdio, signal handlers, working directory or logging. The kernel
    starts with the first tool call, and outlives the bridge.
    """

    def __init__(
        self,
        project: str | os.PathLike[str] | None = None,
        *,
        python: str | None = None,
        channels: bool = True,
    ) -> None:
        self.project = find_project(project, default=os.environ.get("CLAUDE_PROJECT_DIR"))
        self.agent = Agent(self.project, python)
        self._toolbox = Toolbox(self.project, self.agent)
        self.server = RepldServer(self, channels=channels)
        """An SDK `Server`, for any of the SDK's transports."""
        self.on_tools_changed: list[Callable[[], Awaitable[object]]] = [self.server.tools_changed]
        """Awaited when `list_tools` would give something new."""
        self._open = False
        self._channels = channels
        self._built_in = [tool.describe() for tool in tools.BUILT_IN.values()]

    async def __aenter__(self) -> Self:
        self._tasks = await anyio.create_task_group().__aenter__()
        self._open = True
        self.agent.run_in(self._tasks)
        self._tasks.start_soon(self._toolbox.watch, self._tools_changed)
        if self._channels:
            self._tasks.start_soon(self.server.push_events)
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._open = False
        self.agent.client.close()
        self._tasks.cancel_scope.cancel()
        # The host's own exception stays as it is, not wrapped in a group.
        await self._tasks.__aexit__(None, None, None)

    async def serve(self, read: Any, write: Any) -> None:
        """Serve one MCP connection over a pair of the SDK's message streams, until it closes."""
        if self._channels:
            # A host gives no channel to a server that accepts the newer, handshake-free era.
            await serve_loop(self.server, read, write, lifespan_state=None)
        else:
            await self.server.run(read, write, self.server.create_initialization_options())

    def instructions(self) -> str:
        text = read_text("instructions")
        room = min(_GIST_LIST_CHARS, _INSTRUCTION_CHARS - len(text) - 1)
        return f"{text}\n{overview.for_instructions(self._toolbox.watcher.catalog.public, room)}"

    async def list_tools(self) -> list[types.Tool]:
        return [*self._built_in, *self._toolbox.listing()]

    async def call_tool(
        self, name: str, arguments: dict[str, Any] | None = None, *, task_id: str | None = None
    ) -> types.CallToolResult:
        """Run one of `list_tools`. A failure is a result with `is_error`, not an exception."""
        self._check_open()
        self.agent.present = True
        task_id = task_id or new_task_id()
        try:
            if name in tools.BUILT_IN:
                reply = await tools.parse_call(name, arguments or {}).run(self.agent, task_id)
            else:
                reply = await self._toolbox.call(name, arguments or {}, task_id)
        except (RepldError, OSError) as error:
            reply = replies.text_reply(str(error), is_error=True)
        await self.agent.explain_losses()
        if name != "wait" and (digest := self.agent.inbox.take_digest()):
            reply.content.append(types.TextContent(text=clean(digest)))
        return reply

    async def cancel_if_started(self, task_id: str) -> None:
        with suppress(RepldError):  # the call started no task
            await self.agent.client.cancel(task_id)

    def list_resources(self) -> list[types.Resource]:
        return resources.listing(self.project)

    def list_resource_templates(self) -> list[types.ResourceTemplate]:
        return resources.templates()

    async def read_resource(self, uri: str) -> types.ReadResourceResult:
        """Raises `RepldError` for an unknown resource."""
        self._check_open()
        text, mime_type = await resources.read(uri, self.agent.client)
        return types.ReadResourceResult(
            contents=[types.TextResourceContents(uri=uri, text=clean(text), mime_type=mime_type)]
        )

    @contextmanager
    def listening(self) -> Iterator[AsyncIterator[Event]]:
        """The events from now until the block ends."""
        self._check_open()
        with self.agent.listening() as events:
            self.agent.arrive()
            yield events

    def _check_open(self) -> None:
        if not self._open:
            raise RuntimeError("Use the bridge inside `async with Bridge(...) as bridge`.")

    async def _tools_changed(self) -> None:
        for callback in self.on_tools_changed:
            await callback()
