"""The waiting end of a wake-up. `repld_kernel.protocol.wakeups` describes the exchange."""

from __future__ import annotations

import fcntl
import os
import select
import socket
import time
from collections import Counter
from contextlib import ExitStack, suppress

from repld_kernel.paths import KernelPaths, open_private, wake_folder
from repld_kernel.protocol import wakeups, wire
from repld_kernel.records.mailbox import HeldEvents

_LOOK_SECONDS = 0.5
_REMEMBERED = 2000
_NAMED = 10


def next_wakeup(waiter: wakeups.Waiter, timeout: float) -> str | None:
    """None if the time is up, or if a hook's bridge has gone or has no more use for it."""
    deadline = time.monotonic() + timeout
    paths = KernelPaths.of(waiter["project"]) if "project" in waiter else None
    tried: set[str] = set()
    bridges: dict[socket.socket, wire.Lines] = {}
    with ExitStack() as stack:
        while True:
            # A project's bridges come and go, and with none its kernel holds the events.
            if paths or not tried:
                for path in set(wakeups.sockets()) - tried:
                    with suppress(OSError):  # it was killed, or does not listen yet
                        bridges[_connect(stack, path, waiter)] = wire.Lines()
                        tried.add(path)
            if paths and (held := wakeups.headlines(HeldEvents(paths).peek())) and (wakeup := _claim(held)):
                return wakeup
            if not paths and not bridges:
                return None
            left = deadline - time.monotonic()
            pause = min(max(left, 0.05), _LOOK_SECONDS if paths else 3600)
            for bridge in select.select(list(bridges), [], [], pause)[0]:
                data = wire.read_ready(bridge.fileno())
                for line in bridges[bridge].feed(data or b""):
                    if wakeup := _claim(wire.decode(line)["unread"]):
                        return wakeup
                if data == b"":
                    del bridges[bridge]
                    bridge.close()
            if left <= 0:
                return None


def _claim(offered: list[wakeups.Headline]) -> str | None:
    """The wake-up for those events that have woken nobody yet. From now on they have."""
    with open(open_private(f"{wake_folder(create=True)}/woken", os.O_RDWR), "r+", encoding="ascii") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        claimed = file.read().split()
        new = [headline for headline in offered if headline["key"] not in claimed]
        if not new:
            return None
        file.seek(0)
        file.write("\n".join([*claimed, *(headline["key"] for headline in new)][-_REMEMBERED:]))
        file.truncate()
    counts = Counter(headline["words"] for headline in new)
    named = [words if count == 1 else f"{words} ({count})" for words, count in counts.items()]
    listed = ", ".join(named[:_NAMED] + ["and more"] * (len(named) > _NAMED))
    return f"repld has unread events: {listed}. Its `wait` tool shows them."


def _connect(stack: ExitStack, path: str, waiter: wakeups.Waiter) -> socket.socket:
    with socket.socket(socket.AF_UNIX) as attempt:
        attempt.setblocking(False)
        attempt.connect(path)
        attempt.sendall(wire.encode(dict(waiter)))
        return stack.enter_context(attempt.dup())
