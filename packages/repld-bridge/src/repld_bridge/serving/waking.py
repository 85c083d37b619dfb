"""The bridge's end of `repld wait`. `repld_kernel.protocol.wakeups` describes the exchange."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from typing import cast

import anyio
from anyio.abc import SocketStream
from anyio.streams.buffered import BufferedByteReceiveStream

from repld_bridge.agent import Agent
from repld_kernel.errors import KernelBusy, RepldError
from repld_kernel.protocol import wakeups, wire

_LOOK_SECONDS = 0.25
_WAITER_BYTES = 65536
_HUNG_UP = (anyio.EndOfStream, anyio.IncompleteRead, anyio.DelimiterNotFound, anyio.BrokenResourceError)


class Waker:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._newest_hooks: dict[str, SocketStream] = {}

    async def listen(self) -> None:
        try:
            path = wakeups.own_socket()
            listener = await anyio.create_unix_listener(path, mode=0o600)
        except (OSError, RepldError) as error:
            print(f"repld: `repld wait` cannot reach this bridge: {error}", file=sys.stderr)
            return
        try:
            async with listener:
                await listener.serve(self._serve)
        finally:
            with suppress(OSError):
                os.unlink(path)

    async def _serve(self, stream: SocketStream) -> None:
        async with stream:
            with suppress(*_HUNG_UP, OSError, RepldError):
                line = await BufferedByteReceiveStream(stream).receive_until(b"\n", _WAITER_BYTES)
                waiter = cast(wakeups.Waiter, wire.decode(line))
                if "project" in waiter:
                    if waiter["project"] == self._agent.client.project:
                        await self._serve_command(stream)
                elif self._is_our_hook(waiter):
                    await self._serve_hook(stream, waiter)

    def _is_our_hook(self, waiter: wakeups.Waiter) -> bool:
        return (
            str(waiter.get("session", "")) in self._agent.calls
            and waiter.get("host") == wakeups.host_of(os.getpid())
            and waiter.get("folder", os.getcwd()) == os.getcwd()
        )

    async def _serve_command(self, stream: SocketStream) -> None:
        told: list[wakeups.Headline] = []
        while True:
            told = await self._tell(stream, told)

    async def _serve_hook(self, stream: SocketStream, waiter: wakeups.Waiter) -> None:
        """Until the session makes a call, which shows it to be awake, or ends another turn."""
        session = waiter.get("session", "")
        calls = self._agent.calls[session]
        self._newest_hooks[session] = stream
        told: list[wakeups.Headline] = []
        worth_waiting = True
        while worth_waiting and self._agent.calls[session] == calls and self._newest_hooks[session] is stream:
            # Asked first, so that the last task's completion is still told.
            worth_waiting = not waiter.get("while_busy") or await self._is_busy()
            told = await self._tell(stream, told)

    async def _tell(self, stream: SocketStream, told: list[wakeups.Headline]) -> list[wakeups.Headline]:
        """Send the unread events if they have changed, and pause. A call that is under way will show them itself."""
        unread = told if self._agent.answering else wakeups.headlines(self._agent.inbox.mailbox.events())
        if unread != told:
            await stream.send(wire.encode({"unread": unread}))
        with anyio.move_on_after(_LOOK_SECONDS):
            await stream.receive()  # raises when the waiter goes
        return unread

    async def _is_busy(self) -> bool:
        name = self._agent.client.name
        try:
            return any(task["kind"] != "every" and task["client"] == name for task in await self._agent.running())
        except KernelBusy:
            return True
