"""The kernel's end of the socket: connections, framing and dispatch."""

from __future__ import annotations

import select
import socket
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from repld_kernel import clock, limits, processes
from repld_kernel.control.thread import Control
from repld_kernel.errors import RepldError
from repld_kernel.protection import protected
from repld_kernel.protocol import wire

R = TypeVar("R", bound=wire.Request[Any])
T = TypeVar("T")

_CONGESTED_BYTES = 1024 * 1024


@protected
class Peer:
    """One client's connection. Sending never blocks; what the client has not read waits here."""

    def __init__(self, connection: socket.socket, control: Control, server: Server) -> None:
        self.pid = processes.peer_pid(connection)
        self.role = ""
        self.name = ""
        self.joined = clock.monotonic()
        self.left: float | None = None
        self.follows = False
        self.socket = connection
        self._control = control
        self._server = server
        self._lines = wire.Lines()
        self._unsent = bytearray()
        connection.setblocking(False)
        control.watch(connection.fileno(), self._ready)

    @property
    def congested(self) -> bool:
        return len(self._unsent) > _CONGESTED_BYTES

    def send(self, message: dict[str, Any]) -> bool:
        """False if the client is known to be gone."""
        if self.left is not None:
            return False
        backlog = len(self._unsent)
        self._unsent += wire.encode(message)
        if backlog > limits.CLIENT_BACKLOG_BYTES or not (backlog or self._flush()):
            self._unsent.clear()
            self._control.call_later(0, self.close)
            return False
        if self._unsent and not backlog:
            self._control.watch(self.socket.fileno(), self._ready, select.POLLIN | select.POLLOUT)
        return True

    def close(self) -> None:
        if self.left is None:
            self.left = clock.monotonic()
            self._control.unwatch(self.socket.fileno())
            self.socket.close()
            self._unsent.clear()
            self._server.dismiss(self)

    def _flush(self) -> bool:
        try:
            del self._unsent[: self.socket.send(self._unsent)]
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return True

    def _ready(self, mask: int) -> None:
        if mask & select.POLLOUT and self._flush() and not self._unsent:
            self._control.watch(self.socket.fileno(), self._ready)
        if mask == select.POLLOUT:
            return
        data = wire.read_ready(self.socket.fileno())
        if data is None:
            return
        if not data:
            self.close()
        for line in self._lines.feed(data):
            self._server.dispatch(self, line)


@dataclass(frozen=True, slots=True)
class Call(Generic[T]):
    """A request that is owed a reply, now or later."""

    peer: Peer
    id: object

    def reply(self, result: T) -> bool:
        return self.id is not None and self.peer.send({"id": self.id, "result": result})

    def refuse(self, reason: str) -> None:
        self.peer.send({"id": self.id, "error": reason})


@protected
class Server:
    def __init__(self, control: Control) -> None:
        self.peers: list[Peer] = []
        self.on_leave: list[Callable[[Peer], None]] = []
        self._control = control
        self._listener: socket.socket | None = None
        self._routes: dict[str, tuple[type[Any], Callable[[Any, Call[Any]], object]]] = {}

    def route(self, request: type[R], handler: Callable[[R, Call[Any]], object]) -> None:
        """Serve an operation. The handler replies through its `Call`, or raises `RepldError`."""
        self._routes[request.__name__] = request, handler

    @property
    def operations(self) -> list[str]:
        return sorted(self._routes)

    def listen(self, listener: socket.socket) -> None:
        if self._listener is not None:
            self._control.unwatch(self._listener.fileno())
            self._listener.close()
        self._listener = listener
        listener.setblocking(False)
        self._watch_if_current(listener)

    def close_in_child(self) -> None:
        """A forked child must not keep connections open after the kernel has died."""
        for each in filter(None, [self._listener, *(peer.socket for peer in self.peers)]):
            each.close()

    def tell_followers(self, message: dict[str, Any]) -> None:
        for peer in self.peers:
            # One that lags sees a gap in the numbers, and can fill it from the files.
            if peer.follows and not peer.congested:
                peer.send(message)

    def dismiss(self, peer: Peer) -> None:
        self.peers.remove(peer)
        for callback in self.on_leave:
            callback(peer)

    def dispatch(self, peer: Peer, line: bytes | None) -> None:
        call: Call[Any] = Call(peer, None)
        try:
            message = wire.decode(line)
            call = Call(peer, message.get("id"))
            operation, arguments = message.get("op"), message.get("args", {})
            if not isinstance(operation, str) or not isinstance(arguments, dict):
                raise RepldError("The message has no operation, or its arguments are not an object.")
            if operation not in self._routes:
                raise wire.not_in_this_kernel(f"operation {operation[:80]!r}")
            request, handler = self._routes[operation]
            handler(request(**arguments), call)
        except RepldError as error:
            call.refuse(str(error))
        except Exception as error:
            call.refuse(f"The kernel failed to serve this request: {error!r}. `repld log` has the traceback.")
            raise

    def _accept(self, listener: socket.socket) -> None:
        try:
            self.peers.append(Peer(listener.accept()[0], self._control, self))
        except (BlockingIOError, ConnectionError):
            pass
        except OSError:
            # Out of descriptors. The client waits in the backlog, and polling now would spin.
            self._control.unwatch(listener.fileno())
            self._control.call_later(0.2, lambda: self._watch_if_current(listener))

    def _watch_if_current(self, listener: socket.socket) -> None:
        if listener is self._listener:
            self._control.watch(listener.fileno(), lambda _: self._accept(listener))
