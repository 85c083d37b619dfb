"""Starts and stops a project's kernel. These calls block, and are safe against racing clients."""

from __future__ import annotations

import fcntl
import json
import os
import select
import shlex
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from repld_kernel import limits, processes
from repld_kernel.client import launch_record
from repld_kernel.client.environment import env_file_of
from repld_kernel.client.interpreter import default_python, named_python
from repld_kernel.client.pinning import pinned
from repld_kernel.client.transport import connect, is_listening
from repld_kernel.errors import RepldError
from repld_kernel.importing import bundled
from repld_kernel.paths import KernelPaths, open_private
from repld_kernel.protocol import wire
from repld_kernel.protocol.events import kernel_event
from repld_kernel.protocol.requests import Stop
from repld_kernel.protocol.views import Ending
from repld_kernel.records import endings, files, older
from repld_kernel.records.preview import clean
from repld_kernel.settings import Settings
from repld_kernel.settings import read_settings as read_table

# Both are also in boot/entry.py, which runs before it can import anything of ours.
_LOCK_FD = 3
_TOO_OLD = 86

_BOOT_SECONDS = 30.0
_STOP_SECONDS = 3.0
_CLEAN_UP_SECONDS = limits.EXIT_SECONDS + 1 - _STOP_SECONDS
_ENDING_SECONDS = 5.0


def start(paths: KernelPaths, project: str, python: str | None) -> bool:
    """Start a kernel unless one is running. True if this call started it."""
    try:
        lock = _lock_unless(paths, lambda: is_listening(paths), _BOOT_SECONDS)
        if lock is None:
            return False
        try:
            endings.record(paths)
            _boot(paths, project, python, lock)
        finally:
            os.close(lock)
    except OSError as error:
        raise RepldError(f"Cannot start the kernel: {error}. Its files are in {paths.folder}.") from error
    return True


def stop(paths: KernelPaths) -> Ending | None:
    """End the kernel and all that it started, by force if need be. None if there was no kernel."""
    socket = connect(paths)
    if socket is None:
        return None
    with socket:
        pid = processes.peer_pid(socket)
        info = files.read_info(paths)
        keeper = info["keeper_pid"] if info and info["pid"] == pid else pid
        family = [process for process in processes.kin(pid) if process.pid not in (keeper, os.getpid())]
        with suppress(OSError):
            os.close(open_private(paths.stop_marker, os.O_WRONLY))
        with suppress(OSError):
            socket.send(Stop().encode(None))
        hung_up = _wait_for_hang_up(socket.fileno(), pid, _STOP_SECONDS)
        is_cleaning_up = bool(files.read_bytes(paths.stop_marker))
        if not hung_up and not (is_cleaning_up and _wait_for_hang_up(socket.fileno(), pid, _CLEAN_UP_SECONDS)):
            problem = "Its clean-up ran out of time" if is_cleaning_up else "It did not answer"
            with suppress(OSError), open(paths.stop_marker, "a") as marker:
                marker.write(f"{problem}, so it was killed. Files that it had open may be incomplete.\n")
            processes.send_signal(pid, signal.SIGKILL)
    processes.signal_survivors(family, signal.SIGKILL)
    return ending_of(paths, pid)


def ending_of(paths: KernelPaths, pid: int) -> Ending:
    """How the kernel `pid` ended, once its connection has closed."""

    def recorded() -> Ending | None:
        ending = files.read_json(paths.ending)
        return older.ending(ending) if ending and ending["pid"] == pid else None

    with suppress(RepldError, OSError):
        lock = _lock_unless(paths, lambda: recorded() is not None, _ENDING_SECONDS)
        if lock is not None:
            _record_and_unlock(paths, lock)
    content = "The connection to the kernel was lost, and no cause was recorded. Its variables may be gone."
    return recorded() or Ending(pid=pid, crashed=True, losses="", event=kernel_event("kernel_crashed", content, -pid))


def record_ending_if_dead(paths: KernelPaths) -> None:
    """Bring the journal up to date if the last kernel died unobserved."""
    if os.path.exists(paths.info) and (lock := files.try_lock(paths)) is not None:
        _record_and_unlock(paths, lock)


def _record_and_unlock(paths: KernelPaths, lock: int) -> None:
    try:
        endings.record(paths)
    finally:
        os.close(lock)


def _lock_unless(paths: KernelPaths, needless: Callable[[], bool], patience: float) -> int | None:
    """Wait for the project's lock. None if `needless()` comes true first."""
    deadline = time.monotonic() + patience
    while not needless():
        if (lock := files.try_lock(paths)) is not None:
            return lock
        if time.monotonic() > deadline:
            raise RepldError(
                f"Another process holds {paths.lock}, but no kernel answers. End that process, then try again."
            )
        time.sleep(0.003)
    return None


def _wait_for_hang_up(socket: int, pid: int, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        if not select.select([socket], [], [], 0.05)[0]:
            processes.send_signal(pid, signal.SIGURG)
        elif wire.read_ready(socket) == b"":
            return True
    return False


def read_settings(project: str) -> tuple[Settings, dict[str, str]]:
    """The project's settings, and the environment that they make. It raises if a kernel could not start on them."""
    return read_table(project), env_file_of(project)[1] | dict(os.environ)


def _boot(paths: KernelPaths, project: str, python: str | None, lock: int) -> None:
    chosen = named_python(python)
    python = chosen or default_python(project)
    tool, environment = read_settings(project)
    settings: dict[str, object] = {
        "project": project,
        "folder": paths.folder,
        "adopts_venv": chosen is None,
        "notice": None,
        "cli": _cli_command(),
        "tool": tool._asdict(),
    }
    launch_record.write(paths, python, environment)
    code, output = _spawn(python, settings, environment, lock)
    if code == _TOO_OLD:
        settings["notice"] = (
            f"{python} is Python {output}, and the kernel needs 3.11 or newer. "
            f"It runs on {sys.executable} instead, without that environment's packages."
        )
        python = sys.executable
        code, output = _spawn(python, settings, environment, lock)
    if not is_listening(paths) and not os.path.exists(paths.info):
        cause = output or (f"exit status {code}" if code else endings.describe_exit(paths))
        raise RepldError(f"The kernel did not start on {python}:\n{cause}")


def _cli_command() -> str:
    """`uvx` and `uv run` put repld on the PATH of their own process only, so a person needs its full path."""
    own = os.path.dirname(sys.executable)
    elsewhere = (f"{folder}/repld" for folder in os.get_exec_path() if folder != own)
    on_path = next(filter(os.path.exists, elsewhere), None)
    if not os.path.exists(f"{own}/repld") or (on_path and os.path.samefile(on_path, f"{own}/repld")):
        return "repld"
    return shlex.quote(f"{own}/repld")


def _spawn(python: str, settings: dict[str, object], environment: dict[str, str], lock: int) -> tuple[int, str]:
    """Run the entry script until the kernel listens or fails; either closes its output."""
    packages = pinned(bundled.locate(bundled.OWN_PACKAGES) | bundled.aliases())
    arguments = [
        python,
        "-u",
        os.path.join(packages["repld_kernel"], "boot", "entry.py"),
        json.dumps(settings),
        *(f"{name}={path}" for name, path in packages.items()),
    ]
    reader, writer = os.pipe()
    lock = fcntl.fcntl(lock, fcntl.F_DUPFD_CLOEXEC, _LOCK_FD + 1)  # above 0 to 3, which the spawn overwrites
    try:
        try:
            pid = os.posix_spawn(
                python,
                arguments,
                environment,
                file_actions=[
                    (os.POSIX_SPAWN_DUP2, writer, 1),
                    (os.POSIX_SPAWN_DUP2, writer, 2),
                    (os.POSIX_SPAWN_DUP2, lock, _LOCK_FD),
                    (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
                ],
                setsigmask=(),
                setsigdef=(signal.SIGCHLD, signal.SIGTERM, signal.SIGINT),
            )
        finally:
            os.close(writer)
            os.close(lock)
        output = _read_to_end(reader)
    finally:
        os.close(reader)
    if output is None:
        for process in processes.living().values():
            if pid in (process.pid, process.session):
                processes.send_signal(process.pid, signal.SIGKILL)
    code = 0
    with suppress(ChildProcessError):  # an embedding host may reap its children itself
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if output is None:
        return code, f"It was not ready after {_BOOT_SECONDS:.0f} s."
    return code, clean(output.decode(errors="replace")).strip()


def _read_to_end(reader: int) -> bytes | None:
    deadline = time.monotonic() + _BOOT_SECONDS
    poller = select.poll()
    poller.register(reader)
    output = b""
    while (left := deadline - time.monotonic()) > 0 and poller.poll(left * 1000):
        chunk = os.read(reader, 65536)
        if not chunk:
            return output
        output = (output + chunk)[-4000:]
    return None
