"""Sandboxed projects."""

from __future__ import annotations

import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from uv import find_uv_bin

from rig.installs import Install, uv
from rig.session import Session

# PYTHONDONTWRITEBYTECODE, for one, would have every fresh process compile the project again.
_NOT_INHERITED = ("REPLD_", "XDG_", "VIRTUAL_ENV", "CONDA", "PYTHON")


class Project:
    """A folder with its own home and runtime folder, driven through one install's `repld`."""

    def __init__(self, install: Install, sandbox: Path) -> None:
        self.install = install
        # A port that refuses connections, so that nothing reaches the user's own browser.
        self._no_browser = socket.socket()
        self._no_browser.bind(("127.0.0.1", 0))
        self.path = sandbox / "project"
        self.runtime = sandbox / "run"
        for folder in (self.path / "gists", self.runtime, sandbox / "home"):
            folder.mkdir(0o700, parents=True)
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(_NOT_INHERITED)}
        self.env |= {
            "HOME": str(sandbox / "home"),
            "XDG_RUNTIME_DIR": str(self.runtime),
            # What an install caches on its first start, it does not make again for each project.
            "XDG_CACHE_HOME": str(install.folder / "cache"),
            "UV_CACHE_DIR": uv("cache", "dir").strip(),
            "PATH": os.pathsep.join([str(install.folder / "bin"), os.path.dirname(find_uv_bin()), os.defpath]),
            "REPLD_CHROME_PORT": str(self._no_browser.getsockname()[1]),
        }

    def cli(self, *arguments: str, check: bool = True) -> str:
        command = [self.install.program("repld"), *arguments]
        done = subprocess.run(command, cwd=self.path, env=self.env, input="", capture_output=True, text=True)
        if check and done.returncode:
            raise RuntimeError(f"{command} failed: {done.stdout}{done.stderr}")
        return done.stdout

    def shell(self, command: str, expect: str = "") -> str:
        """All that a shell command prints, which must contain `expect`."""
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        output: str = subprocess.run(command, shell=True, cwd=self.path, env=self.env, text=True, **streams).stdout
        if expect not in output:
            raise RuntimeError(f"{command} should have given {expect!r}: {output[-2000:]}")
        return output

    @contextmanager
    def session(self, *command: str) -> Iterator[Session]:
        """`repld bridge`, or another server, after its handshake."""
        with subprocess.Popen(
            command or [self.install.program("repld"), "bridge"],
            cwd=self.path,
            env=self.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as process:
            yield Session(process)


@contextmanager
def project(install: Install) -> Iterator[Project]:
    # The runtime folder is RAM on a usual Linux desktop.
    sandbox = Path(tempfile.mkdtemp(prefix="repld-bench-", dir="/dev/shm" if os.path.isdir("/dev/shm") else None))
    created = Project(install, sandbox)
    try:
        yield created
    finally:
        created.cli("stop", check=False)
        shutil.rmtree(sandbox, ignore_errors=True)
