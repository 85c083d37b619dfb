"""Starts and stops a project's kernel. These calls block, and are safe against racing clients."""

from __future__ import annotations

import fcntl
import os
import select
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from repld_kernel import limits, processes
from repld_kernel.client.spawning import BOOT_SECONDS, TOO_OLD, NewKernel
from repld_kernel.client.transport import connect, is_listening
from repld_kernel.errors import RepldError
from repld_kernel.paths import KernelPaths, open_private
from repld_kernel.protocol import wire
from repld_kernel.protocol.events import kernel_event
from repld_kernel.protocol.requests import Stop
from repld_kernel.protocol.views import Ending
from repld_kernel.records import endings, files, older

_RECORDING_SECONDS = 1.0
# After this long, a kernel that is to stop may have a system call cut short.
_GENTLE_SECONDS = 1.0
_ANSWER_SECONDS = 3.0
_DYING_SECONDS = 1.0
_ENDING_SECONDS = 5.0
_RETRY_SECONDS = 0.003


def start(paths: KernelPaths, project: str, python: str | None) -> bool:
    """Start a kernel unless one is running. True if this call started it."""
    with _explaining(paths), _locked_unless(paths, lambda: is_listening(paths), BOOT_SECONDS) as lock:
        if lock is None:
            return False
        endings.record(paths)
        kernel = NewKernel(paths, project, python, lock)
        code, output = kernel.let_in()
        if code == TOO_OLD:
            notice = (
                f"{kernel.python} is Python {output}, and the kernel needs 3.11 or newer. "
                f"It runs on {sys.executable} instead, without that environment's packages."
            )
            kernel = NewKernel(paths, project, python, lock, notice=notice)
            code, output = kernel.let_in()
        if not _has_started(paths):
            cause = output or (f"exit status {code}" if code else endings.describe_exit(paths))
            raise RepldError(f"The kernel did not start on {kernel.python}:\n{cause}")
    return True


class Successor:
    """A kernel that boots while the old one is still there. Making it raises if the project's settings are bad."""

    def __init__(self, paths: KernelPaths, project: str, python: str | None, imports: Sequence[str]) -> None:
        self._paths = paths
        self._settled = threading.Lock()
        with _explaining(paths):
            self._lock = open(files.open_lock(paths))  # noqa: SIM115
            self._kernel = NewKernel(paths, project, python, self._lock.fileno(), imports=imports)

    def take_over(self) -> bool:
        """Once the old kernel has ended. False if another came first or this one failed, which `start` explains."""
        if not self._settled.acquire(blocking=False):
            return False
        with self._lock, _explaining(self._paths):
            deadline = time.monotonic() + _RECORDING_SECONDS  # another client may be recording the ending
            while not files.take_lock(self._paths, self._lock.fileno()):
                if time.monotonic() > deadline or is_listening(self._paths):
                    self._kernel.kill()
                    return False
                time.sleep(_RETRY_SECONDS)
            endings.record(self._paths)
            self._kernel.let_in()
            return _has_started(self._paths)

    def dismiss(self) -> None:
        """Does nothing after `take_over`."""
        if self._settled.acquire(blocking=False):
            with self._lock:
                self._kernel.kill()


@contextmanager
def only_restart(paths: KernelPaths, force: bool) -> Iterator[None]:
    """A second restart could save the new kernel before its variables have come, and then end it."""
    with _explaining(paths):
        paths.create()
        folder = os.open(paths.folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if not force:
                raise RepldError(
                    "Another client is restarting the kernel. Wait for it, or restart with force."
                ) from None
        yield
    finally:
        os.close(folder)


@contextmanager
def _explaining(paths: KernelPaths) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RepldError(f"Cannot start the kernel: {error}. Its files are in {paths.folder}.") from error


def _has_started(paths: KernelPaths) -> bool:
    """It may have died since."""
    return os.path.exists(paths.info) and os.path.exists(paths.socket)


def stop(paths: KernelPaths) -> Ending | None:
    """End the kernel and all that it started, by force if need be. None if there was no kernel."""
    socket = connect(paths)
    if socket is None:
        return None
    with socket:
        pid = processes.peer_pid(socket)
        info = files.read_info(paths)
        info = info if info and info["pid"] == pid else None
        keeper = info["keeper_pid"] if info else pid
        family = [process for process in processes.kin(pid) if process.pid not in (keeper, os.getpid())]
        with suppress(OSError):
            os.close(open_private(paths.stop_marker, os.O_WRONLY))
        with suppress(OSError):
            socket.send(Stop().encode(None))
        if problem := _wait_for_exit(paths, socket.fileno(), pid, info and info.get("control_thread")):
            with suppress(OSError), open(paths.stop_marker, "a") as marker:
                marker.write(f"{problem}, so it was killed. Files that it had open may be incomplete.\n")
            processes.send_signal(pid, signal.SIGKILL)
    processes.signal_survivors(family, signal.SIGKILL)
    deadline = time.monotonic() + _DYING_SECONDS  # the next kernel may want their ports and locks
    while any(processes.is_alive(process.pid) for process in family) and time.monotonic() < deadline:
        time.sleep(_RETRY_SECONDS)
    return ending_of(paths, pid)


def _wait_for_exit(paths: KernelPaths, socket: int, pid: int, control_thread: int | None) -> str | None:
    """What is wrong, if it does not exit in time."""
    start = time.monotonic()
    poller = select.poll()
    poller.register(socket, select.POLLIN)
    while not (poller.poll(50) and wire.read_ready(socket) == b""):
        waited = time.monotonic() - start
        if files.read_bytes(paths.stop_marker):  # it has begun to clean up
            if waited > limits.EXIT_SECONDS + 1:
                return "Its clean-up ran out of time"
            processes.nudge(pid, control_thread)
        elif waited > _ANSWER_SECONDS:
            return "It did not answer"
        else:
            processes.nudge(pid, control_thread if waited < _GENTLE_SECONDS else None)
    return None


def ending_of(paths: KernelPaths, pid: int) -> Ending:
    """How the kernel `pid` ended, once its connection has closed."""

    def recorded() -> Ending | None:
        ending = files.read_json(paths.ending)
        return older.ending(ending) if ending and ending["pid"] == pid else None

    with suppress(RepldError, OSError), _locked_unless(paths, lambda: bool(recorded()), _ENDING_SECONDS) as lock:
        if lock is not None:
            endings.record(paths)
    content = "The connection to the kernel was lost, and no cause was recorded. Its variables may be gone."
    return recorded() or Ending(pid=pid, crashed=True, losses="", event=kernel_event("kernel_crashed", content, -pid))


def record_ending_if_dead(paths: KernelPaths) -> None:
    """Bring the journal up to date if the last kernel died unobserved."""
    if os.path.exists(paths.info) and (lock := files.try_lock(paths)) is not None:
        with open(lock):
            endings.record(paths)


@contextmanager
def _locked_unless(paths: KernelPaths, needless: Callable[[], bool], patience: float) -> Iterator[int | None]:
    """Wait for the project's lock. None if `needless()` comes true first."""
    deadline = time.monotonic() + patience
    while not needless():
        if (lock := files.try_lock(paths)) is not None:
            with open(lock):
                yield lock
            return
        if time.monotonic() > deadline:
            raise RepldError(
                f"Another process holds {paths.lock}, but no kernel answers. End that process, then try again."
            )
        time.sleep(_RETRY_SECONDS)
    yield None
