"""`repld` on a real terminal: a bare pseudo-terminal for its bytes, and tmux for what a person would see."""

import os
import pty
import shlex
import subprocess
from contextlib import suppress

import pytest

from harness.installing import program
from harness.project import PATIENCE, REPLD, eventually


def bytes_on_terminal(project, *arguments, **settings):
    """All that the command sends to its terminal."""
    ours, theirs = pty.openpty()
    env = project.env | {"TERM": "xterm"} | settings
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen([REPLD, *arguments], cwd=project.path, env=env, **streams), open(ours, "rb", 0) as screen:
        os.close(theirs)
        sent = b""
        with suppress(OSError):  # how Linux says that the other end has closed
            while data := screen.read(65536):
                sent += data
    return sent.replace(b"\r\n", b"\n")


class Terminal:
    """One command in a tmux server of its own. Its screen stays readable after it has ended."""

    def __init__(self, project, *arguments, columns=80):
        self._program = program("tmux")
        self._project = project
        self._socket = project.sandbox / f"tmux-{os.urandom(4).hex()}"
        script = f'{shlex.join([REPLD, *arguments])}; echo "[exit $?]"; read line'
        self._tmux("new-session", "-d", "-x", str(columns), "-y", "30", "-c", project.path, "sh", "-c", script)

    def _tmux(self, *arguments):
        command = [self._program, "-u", "-f", os.devnull, "-S", self._socket, *arguments]
        env = self._project.env | {"LC_ALL": "C.UTF-8"}
        return subprocess.run(command, env=env, capture_output=True, check=True, timeout=PATIENCE).stdout.decode()

    def close(self):
        self._tmux("kill-server")

    def type(self, text):
        self._tmux("send-keys", "-l", text)

    def press(self, *keys):
        self._tmux("send-keys", *keys)

    def enter(self, *lines):
        self.type("".join(f"{line}\r" for line in lines))

    def paste(self, text):
        self._tmux("set-buffer", text, ";", "paste-buffer", "-p")

    def text(self, *, styled=False):
        """The scrollback and the screen."""
        captured = self._tmux("capture-pane", "-p", "-J", "-S", "-", *["-e"] * styled)
        return "\n".join(line.rstrip() for line in captured.rstrip().split("\n"))

    def title(self):
        return self._tmux("display-message", "-p", "#{pane_title}").strip()

    async def shows(self, wanted):
        return await self._until(lambda text: wanted in text)

    async def replies(self, line, wanted):
        self.enter(line)
        return await self.shows(wanted)

    async def ends_with(self, wanted):
        return await self._until(lambda text: text.endswith(wanted))

    async def _until(self, holds):
        try:
            return await eventually(lambda: holds(text := self.text()) and text)
        except AssertionError:
            pytest.fail(f"The terminal never showed it. It ends:\n{self.text()[-3000:]}")
