"""A new kernel's process, from its spawn until it listens. boot/launch.py is the other side."""

from __future__ import annotations

import fcntl
import json
import os
import select
import shlex
import signal
import socket
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

from repld_kernel import processes
from repld_kernel.client import launch_record
from repld_kernel.client.environment import env_file_of
from repld_kernel.client.interpreter import default_python, named_python
from repld_kernel.client.pinning import pinned
from repld_kernel.importing import bundled
from repld_kernel.paths import KernelPaths
from repld_kernel.protocol import wire
from repld_kernel.protocol.launch import VARIABLE, Briefing
from repld_kernel.records.preview import clean
from repld_kernel.settings import read_settings

BOOT_SECONDS = 30.0
# Both are also in boot/entry.py, which runs before it can import anything of ours.
TOO_OLD = 86
_LOCK_FD = 3


class NewKernel:
    """It boots at once, but leaves the project's runtime folder alone until `let_in`."""

    def __init__(
        self,
        paths: KernelPaths,
        project: str,
        python: str | None,
        lock: int,
        *,
        imports: Sequence[str] = (),
        notice: str | None = None,
    ) -> None:
        """`lock` is the open lock file, which it shares. A `notice` says why it runs on repld's own interpreter."""
        chosen = named_python(python)
        self.python = sys.executable if notice else chosen or default_python(project)
        settings = {
            "project": project,
            "folder": paths.folder,
            "adopts_venv": chosen is None,
            "notice": notice,
            "cli": _cli_command(),
            "tool": read_settings(project)._asdict(),
        }
        from_file = env_file_of(project)[1]
        self._paths = paths
        self._environment = from_file | dict(os.environ)
        briefing = Briefing(secrets=[], imports=list(imports))
        if from_file:
            from repld_kernel.client.env_secrets import secrets_among  # late: most projects name no file

            briefing["secrets"] = secrets_among(from_file, project)
        self._line, theirs = socket.socketpair()
        with theirs:
            environment = self._environment | {VARIABLE: json.dumps(briefing)}
            self._pid = _spawn(self.python, json.dumps(settings), environment, theirs.fileno(), lock)

    def let_in(self) -> tuple[int, str]:
        """Wait until it listens or fails. Gives the entry script's exit status, and its output. Needs the lock."""
        launch_record.write(self._paths, self.python, self._environment)
        with suppress(OSError):  # it has failed already
            self._line.send(b"\n")
        output = _read_to_end(self._line.fileno())
        if output is None:
            return self.kill(), f"It was not ready after {BOOT_SECONDS:.0f} s."
        return self._part(), clean(output.decode(errors="replace")).strip()

    def kill(self) -> int:
        for process in processes.living().values():
            if self._pid in (process.pid, process.session):
                processes.send_signal(process.pid, signal.SIGKILL)
        return self._part()

    def _part(self) -> int:
        self._line.close()
        with suppress(ChildProcessError):  # an embedding host may reap its children itself
            return os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        return 0


def _cli_command() -> str:
    """`uvx` and `uv run` put repld on the PATH of their own process only, so a person needs its full path."""
    own = os.path.dirname(sys.executable)
    elsewhere = (f"{folder}/repld" for folder in os.get_exec_path() if folder != own)
    on_path = next(filter(os.path.exists, elsewhere), None)
    if not os.path.exists(f"{own}/repld") or (on_path and os.path.samefile(on_path, f"{own}/repld")):
        return "repld"
    return shlex.quote(f"{own}/repld")


def _spawn(python: str, settings: str, environment: dict[str, str], line: int, lock: int) -> int:
    packages = pinned(bundled.locate(bundled.OWN_PACKAGES) | bundled.aliases())
    entry = os.path.join(packages["repld_kernel"], "boot", "entry.py")
    lock = fcntl.fcntl(lock, fcntl.F_DUPFD_CLOEXEC, _LOCK_FD + 1)  # above 0 to 3, which the spawn overwrites
    try:
        return os.posix_spawn(
            python,
            [python, "-u", entry, settings, *(f"{name}={path}" for name, path in packages.items())],
            environment,
            file_actions=[
                (os.POSIX_SPAWN_DUP2, line, 1),
                (os.POSIX_SPAWN_DUP2, line, 2),
                (os.POSIX_SPAWN_DUP2, lock, _LOCK_FD),
                (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
            ],
            setsigmask=(),
            setsigdef=(signal.SIGCHLD, signal.SIGTERM, signal.SIGINT),
        )
    finally:
        os.close(lock)


def _read_to_end(line: int) -> bytes | None:
    deadline = time.monotonic() + BOOT_SECONDS
    poller = select.poll()
    poller.register(line, select.POLLIN)
    output = b""
    while (left := deadline - time.monotonic()) > 0 and poller.poll(left * 1000):
        if not (chunk := wire.read_ready(line)):
            return output
        output = (output + chunk)[-4000:]
    return None
