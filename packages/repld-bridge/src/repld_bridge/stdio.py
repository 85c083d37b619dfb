"""MCP on this process's standard streams."""

from __future__ import annotations

import os
import stat

import anyio
from mcp.server.stdio import stdio_server

from repld_bridge import internals
from repld_bridge.bridge import Bridge
from repld_bridge.serving.pipes import PipeReader, PipeWriter
from repld_bridge.serving.waking import Waker


async def serve_stdio(bridge: Bridge, *, reply_within: float | None = None) -> None:
    """Serve until standard input closes, and `repld wait` meanwhile.

    A call is answered within that many seconds, by default before its host would give up on it and cancel its task.
    """
    bridge.agent.reply_within = reply_within
    internals.turn_off_tracing(bridge.server)  # this process has no exporter for it
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(Waker(bridge.agent).listen)
        await _serve(bridge)
        tasks.cancel_scope.cancel()


async def _serve(bridge: Bridge) -> None:
    if all(stat.S_IFMT(os.fstat(fd).st_mode) in (stat.S_IFIFO, stat.S_IFSOCK) for fd in (0, 1)):
        bridge.server.hears_of_delivery = True
        writer = PipeWriter(1, bridge.server.delivered)
        await bridge.serve(PipeReader(0, writer), writer)
    else:
        async with stdio_server() as (read, write):
            await bridge.serve(read, write)
