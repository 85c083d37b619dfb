"""Serves whichever era of MCP a client settles on."""

from __future__ import annotations

from typing import Any, Self

import anyio
from mcp.server import Server
from mcp.shared.message import SessionMessage


async def serve_either_era(server: Server[Any], read: Any, write: Any) -> None:
    """The SDK lets the first request decide. But a host whose probe is answered late goes on to shake hands."""
    options = server.create_initialization_options()
    async for first in read:
        if not isinstance(first, SessionMessage) or getattr(first.message, "method", None) != "server/discover":
            await server.run(_Resumed(first, read), write, options)
            return
        # So each probe gets a connection of its own.
        ask, asked = anyio.create_memory_object_stream[Any](1)
        answer, answered = anyio.create_memory_object_stream[Any](1)
        async with anyio.create_task_group() as tasks, ask, answered:
            tasks.start_soon(server.run, asked, answer, options)
            await ask.send(first)
            await write.send(await answered.receive())
    await read.aclose()
    await write.aclose()


class _Resumed:
    """A stream of messages, with the one that was taken from it put back."""

    def __init__(self, first: Any, rest: Any) -> None:
        self._taken = [first]
        self._rest = rest

    async def receive(self) -> Any:
        return self._taken.pop() if self._taken else await self._rest.receive()

    async def aclose(self) -> None:
        await self._rest.aclose()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        return self._taken.pop() if self._taken else await anext(self._rest)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()
