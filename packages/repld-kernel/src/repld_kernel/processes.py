"""Facts about other processes. The only place that tells Linux from macOS."""

import itertools
import os
import signal
import socket
import struct
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple


class Process(NamedTuple):
    pid: int
    parent: int
    session: int
    name: str


if sys.platform == "linux":

    def peer_pid(connection: socket.socket) -> int:
        """The process at the other end of a Unix socket."""
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i"))
        return int(struct.unpack("3i", credentials)[0])

    def living() -> dict[int, Process]:
        """Every process that has not exited, by pid."""
        table = {}
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
            with suppress(OSError, ValueError), open(f"/proc/{pid}/stat", errors="replace") as file:
                name, _, rest = file.read().partition("(")[2].rpartition(")")
                state, parent, _, session, *_ = rest.split()
                if state != "Z":
                    table[pid] = Process(pid, int(parent), int(session), name)
        return table

    def with_variable(name: str, value: str) -> list[int]:
        """The processes that were started with this in their environment."""
        found = []
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
            with suppress(OSError), open(f"/proc/{pid}/environ", "rb") as file:
                if f"{name}={value}".encode() in file.read().split(b"\0"):
                    found.append(pid)
        return found

    def own_environment() -> dict[str, str]:
        """What a child would inherit. `os.environ` misses what `os.putenv` and C code have set."""
        import ctypes  # late: only a kernel that starts a process needs it

        entries: Any = ctypes.POINTER(ctypes.c_char_p).in_dll(ctypes.CDLL(None), "environ")
        pairs = (os.fsdecode(entry).partition("=") for entry in itertools.takewhile(bool, entries))
        return {name: value for name, _, value in pairs if name}

    def states(pid: int) -> set[str]:
        """What the process's threads are doing: R for running, S for sleeping, T for stopped, and so on."""
        found = set()
        with suppress(OSError):
            for thread in os.listdir(f"/proc/{pid}/task"):
                with open(f"/proc/{pid}/task/{thread}/stat", errors="replace") as file:
                    found.add(file.read().rpartition(")")[2].split()[0].upper())
        return found

    def _receiver(pid: int, thread: int | None) -> int:
        """Linux hands a signal to the thread whose id it was sent to."""
        return thread or pid

else:
    _SOL_LOCAL, _LOCAL_PEERPID = 0, 2

    def peer_pid(connection: socket.socket) -> int:
        """The process at the other end of a Unix socket."""
        return connection.getsockopt(_SOL_LOCAL, _LOCAL_PEERPID)

    def _ps(*arguments: str) -> list[str]:
        import subprocess

        return subprocess.run(["ps", *arguments], capture_output=True, text=True).stdout.splitlines()

    def with_variable(name: str, value: str) -> list[int]:
        """The processes that were started with this in their environment."""
        return [int(line.split()[0]) for line in _ps("-axEwwo", "pid=,command=") if f"{name}={value}" in line.split()]

    def own_environment() -> dict[str, str]:
        return dict(os.environ)

    def states(pid: int) -> set[str]:
        """What the process is doing: R for running, S for sleeping, T for stopped, and so on."""
        return {line.strip()[:1] for line in _ps("-o", "stat=", "-p", str(pid))}

    def living() -> dict[int, Process]:
        """Every process that has not exited, by pid."""
        table = {}
        for line in _ps("-axo", "pid=,ppid=,stat=,comm="):
            pid, parent, state, name = line.split(None, 3)
            with suppress(OSError):
                if not state.startswith("Z"):
                    table[int(pid)] = Process(int(pid), int(parent), os.getsid(int(pid)), name)
        return table

    def _receiver(pid: int, thread: int | None) -> int:
        return pid


def family(roots: Iterable[int]) -> list[Process]:
    """The living `roots`, their descendants, and the members of any session that one of them leads."""
    return _family_in(living(), roots)


def _family_in(table: dict[int, Process], roots: Iterable[int]) -> list[Process]:
    found = {pid: table[pid] for pid in roots if pid in table}
    while more := {
        pid: process
        for pid, process in table.items()
        if pid not in found and (process.parent in found or process.session in found)
    }:
        found |= more
    return list(found.values())


def kin(kernel: int) -> list[Process]:
    """A kernel, its keeper, and all that it has started, even what has since been orphaned."""
    table = living()
    if kernel not in table:
        return []
    return _family_in(table, (pid for pid, process in table.items() if process.session == table[kernel].session))


def is_alive(pid: int) -> bool:
    """Whether any thread of it has yet to exit. Until then it holds its files and ports."""
    return bool(states(pid) - {"Z", "X"})


def send_signal(pid: int, signum: int) -> None:
    """Signal a process, unless it has gone or is not ours."""
    with suppress(ProcessLookupError, PermissionError):
        os.kill(pid, signum)


def nudge(kernel: int, thread: int | None) -> None:
    """Make a kernel let go of the GIL for a moment, if the C call that holds it checks for signals.

    Python runs its SIGURG handler on the main thread, whichever thread took the signal. But the thread that takes it
    has its system call cut short, so it should be the control thread. With no `thread`, it is the main one.
    """
    send_signal(_receiver(kernel, thread), signal.SIGURG)


def signal_survivors(listed: list[Process], signum: int) -> None:
    """Signal those of `listed` that still run. A pid that has passed to a stranger is in another session."""
    table = living()
    for process in listed:
        if process.pid in table and table[process.pid].session == process.session:
            send_signal(process.pid, signum)
