"""Offers to install what the gists need. Nothing is installed without a typed yes."""

from __future__ import annotations

import asyncio
import shlex
from collections.abc import Callable

import uv

from repld_cli.following import CleanLines
from repld_cli.pane.questions import Question, Questions
from repld_cli.terminal import Paint
from repld_cli.transcript.wording import indented
from repld_kernel.answers import parse_answer
from repld_kernel.client import Client
from repld_kernel.protocol.events import kind_of
from repld_kernel.protocol.gists import DEPENDENCIES_EVENT, ListMissingDependencies, MissingDependencies
from repld_kernel.protocol.views import Record
from repld_kernel.records.preview import clean
from repld_kernel.wording import counted

_KEY = "dependencies"
_CHECK_SECONDS = 60


def is_about_dependencies(record: Record) -> bool:
    """Such an event is worded for an agent, so the pane checks for itself in place of showing it."""
    return "event" in record and kind_of(record["event"]) == DEPENDENCIES_EVENT


def _agrees(text: str) -> bool:
    return bool(parse_answer("confirm", [], text.strip() or "no"))


class Dependencies:
    def __init__(self, client: Client, questions: Questions, say: Callable[[str], None], paint: Paint) -> None:
        self.installing = False
        self._client = client
        self._questions = questions
        self._say = say
        self._paint = paint
        self._offered: list[str] = []
        self._problems: list[str] = []

    async def check(self) -> None:
        """Ask once for each different set of missing packages."""
        found = await self._client.request(ListMissingDependencies(), wait=_CHECK_SECONDS)
        for problem in found["problems"]:
            if problem not in self._problems:
                self._say(self._paint(clean(problem), "yellow"))
        self._problems = found["problems"]
        if self.installing or found["command"] == self._offered:
            return
        self._offered = found["command"]
        self._questions.withdraw(_KEY)
        if found["missing"]:
            needs = [f"{each['requirement']} (for {', '.join(each['gists'])})" for each in found["missing"]]
            heading = self._paint("? Gists need packages that are not installed:", "bold yellow")
            self._say(heading + "\n" + indented(clean("\n".join([*needs, f"They would go to {found['target']}."]))))
            title = f"Install {counted(len(needs), 'package')}?"
            self._questions.pending[_KEY] = Question(title, "y/N", _agrees, lambda text: self._answer(found, text))

    def forget(self) -> None:
        """An offer that is still unanswered is made again when the next kernel has been checked."""
        if _KEY in self._questions.pending:
            self._offered = []

    async def _answer(self, found: MissingDependencies, text: str) -> None:
        self._questions.withdraw(_KEY)
        by_hand = clean(shlex.join(found["command"]))
        if not _agrees(text):
            self._say(f"Nothing was installed. To do it later:\n  {by_hand}")
            return
        self.installing = True
        try:
            succeeded = await self._install(found["command"][1:])
        finally:
            self.installing = False
        if succeeded:
            self._say(self._paint("✓ Installed. The kernel needs no restart.", "green"))
        else:
            self._say(self._paint("✗ The install failed.", "red") + f" To try again:\n  {by_hand}")
        await self.check()

    async def _install(self, arguments: list[str]) -> bool:
        process = await asyncio.create_subprocess_exec(
            uv.find_uv_bin(),
            *arguments,
            cwd=self._client.project,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        assert process.stdout is not None
        lines = CleanLines()
        try:
            while data := await process.stdout.read(65536):
                if progress := lines.feed(data):
                    self._say(indented(progress))
        except asyncio.CancelledError:  # the pane is closing
            process.terminate()
            raise
        finally:
            await process.wait()
        return process.returncode == 0
