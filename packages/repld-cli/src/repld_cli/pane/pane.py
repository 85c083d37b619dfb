"""Joins the kernel's feed, the transcript, the questions and the prompt."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Coroutine
from contextlib import suppress
from itertools import filterfalse
from typing import Any

from prompt_toolkit.buffer import Buffer

from repld_cli.kernels import describe
from repld_cli.pane.cells import OwnCells
from repld_cli.pane.commands import Commands
from repld_cli.pane.dependencies import Dependencies, is_about_dependencies
from repld_cli.pane.editing import KernelCompleter
from repld_cli.pane.highlighting import Highlighter
from repld_cli.pane.history import open_history
from repld_cli.pane.keys import key_bindings
from repld_cli.pane.questions import Questions, question_of
from repld_cli.pane.screen import Screen
from repld_cli.pane.vitals import Vitals
from repld_cli.terminal import painter, wants_colour
from repld_cli.transcript.feed import Feed
from repld_cli.transcript.transcript import Transcript
from repld_kernel.client import Client
from repld_kernel.errors import KernelBusy, KernelGone, NoKernel, RepldError
from repld_kernel.protocol.events import kind_of
from repld_kernel.protocol.requests import GetStatus
from repld_kernel.protocol.views import GateView, KernelInfo, OutputGrew, Record, TaskSummary
from repld_kernel.records.preview import clean
from repld_kernel.wording import counted

_HISTORY_ENTRIES = 15
_HISTORY_OUTPUT_CHARS = 1000
_FRAME_SECONDS = 0.03
_IDLE_SECONDS = 0.5


def _is_reworded(record: Record) -> bool:
    """Whether it is an event for an agent, of something that the pane tells in its own words."""
    return is_about_dependencies(record) or ("event" in record and kind_of(record["event"]) == "task_paused")


class Pane:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._paint = painter()
        self._feed = Feed(client)
        self._news = asyncio.Event()
        self._known: KernelInfo | None = None
        self.next_kernel: str | None = None
        """The kernel that the person left this pane for."""
        self.questions = Questions()
        self.cells = OwnCells(client, self._complain, lambda task: self._transcript.note_unwritten(task))
        highlighter = Highlighter(colour=wants_colour())
        self.screen = Screen(
            Buffer(history=open_history(client), completer=KernelCompleter(client), enable_history_search=True),
            self.questions,
            highlighter,
            open_lines=lambda: self._transcript.open_lines(),
            status=self._status,
            prompt=lambda: f"{self.cells.frame} >>> ".lstrip(),
        )
        self._transcript: Transcript = Transcript(
            client.paths, self.screen.write, self._paint, highlight=highlighter.highlight, keeps_up=True
        )
        self._dependencies = Dependencies(client, self.questions, self._transcript.say, self._paint)
        self._vitals = Vitals(client, self._transcript.say, self._paint)
        self._vitals.on_pause = self._on_pause
        commands = Commands(client, self.cells, self._vitals, self._transcript.say, self._switch)
        self.screen.bind(key_bindings(self.screen, self.questions, self.cells, commands, self.spawn, self.answer))
        client.on_record, client.on_output = self._on_record, self._on_output
        client.on_lost = lambda pid: self.spawn(self._on_kernel_gone(pid))

    async def run(self) -> str:
        """Returns the line to print on leaving."""
        started = await self._client.start()
        history = filterfalse(_is_reworded, self._feed.history(_HISTORY_ENTRIES))
        self._transcript.replay(list(history), _HISTORY_OUTPUT_CHARS)
        self._transcript.resume(self._feed.connect())
        greeting = f"{'Started a' if started else 'Attached to the'} kernel {describe(self._client.info)}."
        self._transcript.say(
            f"{self._paint(greeting, 'bold')}\n{self._paint('`repld help pane` lists the keys.', 'dim')}"
        )
        with suppress(EOFError):  # the terminal has gone
            await self.screen.app.run_async(pre_run=lambda: self.spawn(self._watch()), set_exception_handler=False)
        self._client.on_lost = lambda pid: None
        return self._farewell()

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Run `work` beside the prompt. A refusal is shown; a bug ends the pane, with its traceback."""

        async def guarded() -> None:
            try:
                await work
            except RepldError as error:
                self._complain(str(error))
            except Exception as error:
                self.screen.app.exit(exception=error)
            self._news.set()

        self.screen.app.create_background_task(guarded()).add_done_callback(lambda _: work.close())

    def answer(self, text: str) -> None:
        try:
            self.spawn(self.questions.submit(text).send(text))
        except RepldError as error:
            self._complain(str(error))

    async def _watch(self) -> None:
        self.spawn(self._vitals.watch())
        while True:
            self._news.clear()
            kernel = self._connect()
            if kernel is not None and kernel is not self._known:
                await self._load_status(kernel)
            records = self._feed.take()
            for record in records:
                self._apply(record)
            self._transcript.show(list(filterfalse(_is_reworded, records)))
            self.screen.refresh()
            with suppress(TimeoutError):
                async with asyncio.timeout(_IDLE_SECONDS):
                    await self._news.wait()
            if self._news.is_set():
                await asyncio.sleep(_FRAME_SECONDS)  # so that a quick cell is shown in one piece

    def _connect(self) -> KernelInfo | None:
        try:
            return self._feed.connect()
        except RepldError as error:  # a kernel of another version has taken its place
            self.screen.app.exit(exception=error)
            return None

    async def _load_status(self, kernel: KernelInfo) -> None:
        """Learn what is under way already. A kernel that does not answer is asked again on the next round."""
        try:
            status = await self._client.request(GetStatus(), patience=_IDLE_SECONDS)
        except (KernelBusy, KernelGone, NoKernel):
            return
        self._known = kernel
        self._vitals.running = {task["task_id"]: task for task in status["running"]}
        for gate in status["gates"]:
            self._apply_gate(gate)
        self._transcript.catch_up(status)
        self.spawn(self._check_dependencies())

    def _apply(self, record: Record) -> None:
        if "task" in record:
            self._vitals.apply(record)
            if record["type"] == "end" and record["task"]["task_id"] == self.cells.frame_task:
                self.cells.frame = ""
        elif record["type"] == "gate" and self._known and record["pid"] == self._known["pid"]:
            self._apply_gate(record["gate"])
        elif is_about_dependencies(record):
            self.spawn(self._check_dependencies())

    def _apply_gate(self, gate: GateView) -> None:
        if gate["state"] != "open":
            self.questions.withdraw(gate["gate_id"])
        elif gate["gate_id"] not in self.questions.pending:
            question = question_of(gate, self._client, is_own=gate["task_id"] in self.cells.running)
            self.questions.pending[gate["gate_id"]] = question

    async def _check_dependencies(self) -> None:
        with suppress(KernelBusy, KernelGone, NoKernel):  # the next kernel, or the next event, brings a new check
            await self._dependencies.check()

    async def _on_kernel_gone(self, pid: int) -> None:
        self._vitals.forget()
        self.cells.frame = ""
        self._dependencies.forget()
        for key in list(self.questions.pending):
            self.questions.withdraw(key)
        self.screen.refresh()
        await self._client.ending_of(pid)  # which writes the cause into the journal

    def _status(self) -> tuple[str, str]:
        """The kernel's state, and the key that is of most use now."""
        if not self._client.connected:
            parts = ["no kernel; your next cell starts one"]
        elif self._known is not self._client.info:
            parts = ["waiting for the kernel"]
        else:
            parts = self._vitals.summary()
        own = [f"{len(self.cells.queued)} more typed"] if self.cells.queued else []
        own += ["installing"] if self._dependencies.installing else []
        names = filter(None, [os.path.basename(self._client.project), self._client.paths.kernel])
        return " · ".join([*names, *own, *parts]), self._next_key()

    def _next_key(self) -> str:
        if self.cells.frame:
            task = self._vitals.running.get(self.cells.frame_task)
            return "%step, %resume" if task and task["state"] == "paused" else "%at leaves"
        return "Ctrl-C cancels" if self.cells.running else "Ctrl-D leaves"

    def _on_pause(self, task: TaskSummary) -> None:
        """As at any Python prompt, one's own cell leads into its frame. Another's is entered on request."""
        if task["task_id"] in self.cells.running:
            self.cells.frame = task["task_id"]
        elif task["task_id"] != self.cells.frame_task:
            self._transcript.say(self._paint("  %at runs your cells in its frame.", "dim"))

    def _switch(self, kernel: str) -> None:
        self.next_kernel = kernel
        self.screen.app.exit()

    def _farewell(self) -> str:
        if not self._client.connected:
            return "No kernel is running."
        self._client.close()
        unrun = len(self.cells.queued)
        dropped = f"Not run, since you left first: {counted(unrun, 'cell')} that you typed.\n" if unrun else ""
        return f"{dropped}The kernel keeps running. `repld` comes back to it, and `repld stop` ends it."

    def _complain(self, message: str) -> None:
        self._transcript.say(self._paint(clean(message), "red"))

    def _on_record(self, record: Record) -> None:
        self._feed.receive(record)
        self._news.set()

    def _on_output(self, output: OutputGrew) -> None:
        self._transcript.note_output(output)
        self._news.set()
