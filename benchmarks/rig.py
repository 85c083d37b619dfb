"""What the benchmarks share: throwaway installs, sandboxed projects and a raw MCP session."""

from __future__ import annotations

import json
import os
import shutil
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from uv import find_uv_bin

CHECKOUT = Path(__file__).resolve().parent.parent
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}


def uv(*arguments: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run([find_uv_bin(), *arguments], check=True, stdout=subprocess.PIPE, text=True, cwd=cwd).stdout


@dataclass(frozen=True)
class Install:
    """A virtual environment that holds one of the programs being measured."""

    name: str
    folder: Path

    @classmethod
    def create(cls, name: str, parent: Path, python: str, *requirements: str | Path) -> Install:
        uv("venv", "--quiet", "--no-project", "--python", python, parent / name, cwd=parent)
        uv("pip", "install", "--quiet", "--compile-bytecode", "--python", parent / name, *requirements, cwd=parent)
        return cls(name, parent / name)

    @classmethod
    def of_checkout(cls, parent: Path, python: str) -> Install:
        uv("build", "--quiet", "--wheel", "--all-packages", "--out-dir", parent / "wheels", cwd=CHECKOUT)
        return cls.create("repld", parent, python, "--refresh", *(parent / "wheels").glob("*.whl"))

    @classmethod
    def of_peer(cls, parent: Path, python: str) -> Install:
        return cls.create("repld-tool", parent, python, "repld-tool[all]==0.17.3")

    def program(self, name: str) -> str:
        return str(self.folder / "bin" / name)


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
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(("REPLD_", "XDG_", "VIRTUAL_ENV", "CONDA"))}
        self.env |= {
            "HOME": str(sandbox / "home"),
            "XDG_RUNTIME_DIR": str(self.runtime),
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


class Session:
    """MCP over bare pipes, so that no client library's cost is in the figures."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        self.pid = process.pid
        self.pushes: list[str] = []
        self._input, self._output = process.stdin, process.stdout
        self._last_id = 0
        self.hello = self.request("initialize", HELLO)
        self._send({"method": "notifications/initialized"})

    def request(self, method: str, params: dict[str, Any]) -> Any:
        self._last_id += 1
        self._send({"id": self._last_id, "method": method, "params": params})
        while (message := self._receive()).get("id") != self._last_id:
            pass
        return message["result"]

    def call(self, tool: str, expect: str = "", /, **arguments: object) -> str:
        """The text of a tool's reply, which must be a success and contain `expect`."""
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        text: str = result["content"][0]["text"]
        if result.get("isError") or expect not in text:
            raise RuntimeError(f"{tool}({arguments}) should have given {expect!r}: {text[-2000:]}")
        return text

    def exec(self, code: str, expect: str = "") -> str:
        return self.call("exec", expect, code=code, timeout=120)

    def number(self, expression: str) -> float:
        return float(self.exec(f"print('<', {expression}, '>')").partition("< ")[2].partition(" >")[0])

    def wait_for_push(self, containing: str) -> None:
        while not any(containing in push for push in self.pushes):
            self._receive()
        self.pushes.clear()

    def _send(self, message: dict[str, Any]) -> None:
        self._input.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._input.flush()

    def _receive(self) -> dict[str, Any]:
        line = self._output.readline()
        message: dict[str, Any] = json.loads(line)
        if "id" not in message:
            self.pushes.append(line.decode())
        return message


def milliseconds(work: Callable[[], object], repeats: int = 1, warm_up: int = 0) -> float:
    """The median time of `work`."""
    times = []
    for _ in range(warm_up + repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[warm_up:]) * 1000


def resident_mb(pid: float) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(int(pid))])) / 1024


def figure(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")
