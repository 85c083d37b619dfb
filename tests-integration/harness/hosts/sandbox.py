"""A new user's machine: one project, an empty environment, the pinned hosts and no network."""

import asyncio
import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from harness.hosts.model import Model
from harness.hosts.network import Network
from harness.installing import program
from harness.pages import ROOT
from harness.project import PATIENCE, REPLD, eventually, unavailable

PINNED = json.loads((ROOT / "tests-integration/hosts/package.json").read_text())["dependencies"]


def pinned_programs():
    """The folders with the hosts and their Node.js. A host that is merely on PATH is never used."""
    folder = Path(os.environ.get("REPLD_TEST_HOSTS") or unavailable("REPLD_TEST_HOSTS is not set; .ci/run sets it"))
    for name, version in PINNED.items():
        manifest = folder / "node_modules" / name / "package.json"
        if not manifest.exists() or json.loads(manifest.read_text())["version"] != version:
            unavailable(f"{name} {version} is not in {folder}; .ci/run installs it")
    return [str(folder / "node_modules/.bin"), str(folder / "node/bin")]


class Sandbox:
    def __init__(self, project):
        path = os.pathsep.join([*pinned_programs(), os.defpath])
        self._tmux = [program("tmux"), "-u", "-f", os.devnull, "-S", str(project.sandbox / "tmux")]
        try:
            self.network = Network()
        except OSError as error:
            unavailable(f"no network namespace can be made here: {error}")
        self.model = Model(self.network.listener)
        self.project = project
        (project.sandbox / "tmp").mkdir()
        self.env = {
            "PATH": path,
            "HOME": str(project.home),
            "XDG_RUNTIME_DIR": str(project.runtime),
            "TMPDIR": str(project.sandbox / "tmp"),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "SHELL": "/bin/sh",
        }
        self._log = project.sandbox / "host.log"
        self._processes = []

    def close(self):
        self.model.close()
        self.network.close()
        for process in self._processes:
            process.communicate()

    def write(self, name, content):
        """A file in the home folder."""
        path = self.project.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

    def run(self, *command, check=0):
        ran = subprocess.run(
            self._inside(command), **self._place, input="", capture_output=True, text=True, timeout=3 * PATIENCE
        )
        assert check is None or ran.returncode == check, ran
        return ran.stdout + ran.stderr

    def repld(self, *arguments, check=0):
        return self.run(REPLD, *arguments, check=check)

    def start(self, *command, stdin=subprocess.DEVNULL):
        with open(self._log, "w") as log:
            self._processes.append(
                subprocess.Popen(self._inside(command), **self._place, stdin=stdin, stdout=log, stderr=log)
            )
        return self._processes[-1]

    def start_on_terminal(self, *command):
        self.run(*self._tmux, "new-session", "-d", "-x", "140", "-y", "45", f"{shlex.join(command)}; read line")

    def press(self, key):
        self.run(*self._tmux, "send-keys", key)

    def press_while(self, shown, key):
        """From when the terminal shows this until it no longer does, since a host may drop an early key."""

        def is_gone():
            self.press(key)
            return shown not in self.screen()

        self.until(lambda: shown in self.screen())
        self.until(is_gone)

    def until(self, condition):
        try:
            return asyncio.run(eventually(condition))
        except AssertionError:
            pytest.fail(f"It never happened. The host shows:\n{self.screen()}\nRunning: {self.network.processes()}")

    def screen(self):
        """What the host has shown."""
        return self._log.read_text() if self._log.exists() else self.run(*self._tmux, "capture-pane", "-p", check=None)

    def running(self, words):
        return [pid for pid, command in self.network.processes().items() if words in command]

    @property
    def _place(self):
        return {"cwd": self.project.path, "env": self.env}

    def _inside(self, command):
        return [*self.network.enter, "nice", *map(str, command)]
