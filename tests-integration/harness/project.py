import asyncio
import inspect
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from textwrap import dedent

import pytest

from repld_kernel import processes

REPLD = str(Path(sys.executable).parent / "repld")
# Generous, since it only bounds a failure; a passing test never waits this long.
PATIENCE = 30


async def eventually(condition, timeout=PATIENCE):
    """Poll `condition`, which may be async, until it gives something true, and return that."""
    deadline = time.monotonic() + timeout
    pause = 0.002
    while True:
        result = condition()
        if inspect.isawaitable(result):
            result = await result
        if result:
            return result
        assert time.monotonic() < deadline, f"still {result!r} after {timeout} s"
        await asyncio.sleep(pause := min(2 * pause, 0.03))


def unavailable(reason):
    """The test lacks a program, so it is skipped, or fails in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def is_alive(pid):
    return pid in processes.living()


@cache
def _silent_socket():
    """A port of ours that refuses connections, so that no test can fall through to a real browser."""
    bound = socket.socket()
    bound.bind(("127.0.0.1", 0))
    return bound


@cache
def _installed_pythons():
    listing = subprocess.run(
        [Path(sys.executable).parent / "uv", "python", "list", "--only-installed", "--output-format=json"],
        capture_output=True,
        text=True,
    )
    paths = [each["path"] for each in json.loads(listing.stdout or "[]")]
    paths += map(str, Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv")).glob("versions/3.*/bin/python"))
    paths += filter(None, os.environ.get("REPLD_TEST_PYTHONS", "").split(os.pathsep))
    found = {}
    for path in paths:
        probe = subprocess.run([path, "-c", "import sys; print(*sys.version_info[:2])"], capture_output=True)
        if probe.returncode == 0:
            found[tuple(map(int, probe.stdout.split()))] = path
    return found


def other_python(*, too_old=False):
    """The newest installed Python of another version: one that a kernel can run on, or one that it cannot."""
    pythons = _installed_pythons()
    versions = [each for each in pythons if each != sys.version_info[:2] and (each < (3, 11)) == too_old]
    if not versions:
        unavailable("no suitable second Python is installed")
    return pythons[max(versions)]


class Project:
    """A folder with a home and a runtime folder of its own, so that no test meets the user's kernels."""

    def __init__(self, sandbox, name="project"):
        self.sandbox = sandbox
        self.path = sandbox / name
        self.home = sandbox / "home"
        self.runtime = sandbox / "run"
        for folder in (self.path, self.home, self.runtime):
            folder.mkdir(parents=True, exist_ok=True)
        self.write("pyproject.toml", '[project]\nname = "sample"\nversion = "1"\n')
        inherited = ("REPLD_", "XDG_", "CLAUDE_", "CONDA_", "VIRTUAL_ENV", "NO_COLOR", "FORCE_COLOR", "MPL")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(inherited)}
        self.env |= {"HOME": str(self.home), "XDG_RUNTIME_DIR": str(self.runtime)}
        self.env |= {
            f"XDG_{kind}_HOME": str(self.home / folder)
            for kind, folder in (("CONFIG", ".config"), ("DATA", ".local/share"), ("STATE", ".local/state"))
        }
        self.env["REPLD_CHROME_PORT"] = str(_silent_socket().getsockname()[1])
        if python := os.environ.get("REPLD_TEST_KERNEL_PYTHON"):
            self.env["REPLD_PYTHON"] = python

    @classmethod
    def temporary(cls):
        """Not under tmp_path, whose length would push every socket out to the shared fallback folder."""
        return cls(Path(tempfile.mkdtemp(prefix="repld-test-")).resolve())

    def sibling(self, name):
        """Another project of the same user."""
        return Project(self.sandbox, name)

    def write(self, name, text):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text), encoding="utf-8")
        return path

    def make_venv(self, python=sys.executable):
        """Create an empty `.venv`, and return its site-packages."""
        self.env.pop("REPLD_PYTHON", None)
        subprocess.run([python, "-m", "venv", "--without-pip", self.path / ".venv"], check=True)
        return next((self.path / ".venv").glob("lib/*/site-packages"))

    def cli(self, *arguments, input="", cwd=None, check=None):
        """Run `repld`. With `check`, also assert that exit code."""
        result = subprocess.run(
            [REPLD, *map(str, arguments)],
            cwd=cwd or self.path,
            env=self.env,
            input=input,
            capture_output=True,
            text=True,
            timeout=2 * PATIENCE,
        )
        assert check is None or result.returncode == check, result
        return result

    def spawn(self, *arguments, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([REPLD, *arguments], cwd=self.path, env=self.env, **pipes | options)

    def kernels(self):
        """What each kernel in the sandbox has recorded of itself."""
        return [json.loads(path.read_text()) for path in self.sandbox.glob("run/**/kernel.json")]

    def clean_up(self):
        for info in self.kernels():
            for process in processes.kin(info["pid"]):
                processes.send_signal(process.pid, signal.SIGKILL)
        shutil.rmtree(self.sandbox, ignore_errors=True)
