"""A connection to a kernel, with the waiting left to a subclass.

The client's logic is written once, as coroutines. Over a `BlockingConnection` they never suspend,
so a command runs them with `run_blocking` and does not pay for importing asyncio.
"""

from __future__ import annotations

import select
import socket
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar, cast

from repld_kernel.errors import KernelBusy, RepldError
from repld_kernel.paths import KernelPaths
from repld_kernel.protocol import wire

T = TypeVar("T")
Message = dict[str, Any]

_SANDBOXED = (
    " This command seems to run in a sandbox that forbids sockets, as an agent's shell may. "
    "From there, use repld's MCP tools."
)


def connect(paths: KernelPaths) -> socket.socket | None:
    """A non-blocking socket to the project's kernel, or None if none listens."""
    paths.check()
    connection = socket.socket(socket.AF_UNIX)
    connection.setblocking(False)
    try:
        connection.connect(paths.socket)
    except OSError as error:
        connection.close()
        if isinstance(error, FileNotFoundError | NotADirectoryError | ConnectionRefusedError):
            return None
        advice = _SANDBOXED if isinstance(error, PermissionError) else ""
        raise KernelBusy(f"Cannot connect to the kernel at {paths.socket}: {error.strerror}.{advice}") from error
    return connection


def is_listening(paths: KernelPaths) -> bool:
    connection = connect(paths)
    if connection is not None:
        connection.close()
    return connection is not None


class Reply:
    """The place for one request's answer."""

    def __init__(self) -> None:
        self.message: Message | None = None
        self.undelivered = False
        """The kernel had gone before the request could be sent."""
        self.wake: Callable[[], object] = lambda: None


class Connection(ABC):
    def __init__(
        self,
        socket: socket.socket,
        pid: int,
        on_push: Callable[[Message], None],
        on_lost: Callable[[int], None],
    ) -> None:
        self.pid = pid
        self.closed = False
        self._socket = socket
        self._on_push = on_push
        self._on_lost = on_lost
        self._lines = wire.Lines()
        self._unsent = bytearray()
        self._replies: dict[int, Reply] = {}
        self._last_id = 0
        self._hung_up = False

    @staticmethod
    @abstractmethod
    async def offload(call: Callable[[], T]) -> T:
        """Make a blocking call."""

    @abstractmethod
    async def wait(self, reply: Reply, timeout: float) -> None:
        """Return when `reply` is filled, the connection closes or the time is up."""

    def tell(self, request: wire.Request[Any]) -> None:
        """Send a request that needs no answer."""
        self._unsent += request.encode(None)
        self._flush()

    def ask(self, request: wire.Request[Any]) -> Reply:
        self._last_id += 1
        self._unsent += request.encode(self._last_id)
        reply = self._replies[self._last_id] = Reply()
        self._flush()
        reply.undelivered = self._hung_up
        return reply

    def close(self) -> None:
        self.closed = True
        self._socket.close()
        for reply in self._replies.values():
            reply.wake()
        self._replies.clear()

    def _flush(self) -> None:
        try:
            del self._unsent[: self._socket.send(self._unsent)]
        except BlockingIOError:
            pass
        except OSError:
            self._hung_up = True
            self._unsent.clear()  # reading finds the hang-up, after any last replies

    def _read(self) -> None:
        data = wire.read_ready(self._socket.fileno())
        if data is None:
            return
        if not data:
            self.close()
            self._on_lost(self.pid)
        for line in self._lines.feed(data):
            message = wire.decode(line)
            if "id" not in message:
                self._on_push(message)
            elif reply := self._replies.pop(message["id"], None):
                reply.message = message
                reply.wake()


class BlockingConnection(Connection):
    @staticmethod
    async def offload(call: Callable[[], T]) -> T:
        return call()

    async def wait(self, reply: Reply, timeout: float) -> None:
        deadline = time.monotonic() + timeout
        poller = select.poll()
        while reply.message is None and not self.closed:
            poller.register(self._socket, select.POLLIN | (select.POLLOUT if self._unsent else 0))
            left = deadline - time.monotonic()
            if poller.poll(max(left, 0) * 1000):
                if self._unsent:
                    self._flush()
                self._read()
            if left <= 0:
                return


def run_blocking(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a call of a `Client` that uses the default, blocking connection."""
    try:
        coroutine.send(None)
    except StopIteration as finished:
        return cast(T, finished.value)
    coroutine.close()
    raise RepldError("run_blocking got a coroutine that needs an event loop.")
