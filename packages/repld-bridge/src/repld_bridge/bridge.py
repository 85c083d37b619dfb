"""A project's `Service` behind an MCP server, with the background work that both need."""

from __future__ import annotations

import os
from collections.abc import Awaitable, Callable
from types import TracebackType
from typing import Any, Self

import anyio
from mcp.server.runner import serve_loop

from repld_bridge.service import Service
from repld_bridge.serving.eras import serve_either_era
from repld_bridge.serving.server import RepldServer
from repld_kernel.client import find_project


class Bridge(Service):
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
        super().__init__(find_project(project, default=os.environ.get("CLAUDE_PROJECT_DIR")), python)
        self.server = RepldServer(self, channels=channels)
        """An SDK `Server`, for any of the SDK's transports."""
        self.on_tools_changed: list[Callable[[], Awaitable[object]]] = [self.server.tools_changed]
        """Awaited when `list_tools` would give something new."""
        self._channels = channels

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
        self.agent.close()
        self._tasks.cancel_scope.cancel()
        # The host's own exception stays as it is, not wrapped in a group.
        await self._tasks.__aexit__(None, None, None)

    async def serve(self, read: Any, write: Any) -> None:
        """Serve one MCP connection over a pair of the SDK's message streams, until it closes."""
        if self._channels:
            # A host gives no channel to a server that accepts the newer, handshake-free era.
            await serve_loop(self.server, read, write, lifespan_state=None)
        else:
            await serve_either_era(self.server, read, write)

    async def _tools_changed(self) -> None:
        for callback in self.on_tools_changed:
            await callback()
