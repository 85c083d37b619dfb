"""The connection for clients that run on asyncio."""

from __future__ import annotations

import asyncio
import socket
from collections.abc import Callable
from typing import TypeVar

# Imported now, since a client on asyncio lives long, and by its first use an upgrade may have replaced the file.
from repld_kernel.client import launcher as launcher
from repld_kernel.client.transport import Connection, Message, Reply

T = TypeVar("T")


class AsyncioConnection(Connection):
    def __init__(
        self,
        socket: socket.socket,
        pid: int,
        on_push: Callable[[Message], None],
        on_lost: Callable[[int], None],
    ) -> None:
        super().__init__(socket, pid, on_push, on_lost)
        self._loop = asyncio.get_running_loop()
        self._awaits_room = False
        self._loop.add_reader(socket, self._read)

    @staticmethod
    async def offload(call: Callable[[], T]) -> T:
        return await asyncio.to_thread(call)

    async def wait(self, reply: Reply, timeout: float) -> None:
        if reply.message is not None or self.closed:
            return
        woken = self._loop.create_future()
        reply.wake = lambda: None if woken.done() else woken.set_result(None)
        timer = self._loop.call_later(timeout, reply.wake)
        try:
            await woken
        finally:
            timer.cancel()

    def close(self) -> None:
        if not self.closed:
            self._loop.remove_reader(self._socket)
            self._loop.remove_writer(self._socket)
        super().close()

    def _flush(self) -> None:
        super()._flush()
        if self._awaits_room != bool(self._unsent):
            self._awaits_room = not self._awaits_room
            if self._awaits_room:
                self._loop.add_writer(self._socket, self._flush)
            else:
                self._loop.remove_writer(self._socket)
