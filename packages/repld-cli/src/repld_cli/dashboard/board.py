"""Everything that the page shows, gathered from the kernel and from its files."""

from __future__ import annotations

import asyncio
import os
from functools import partial
from typing import TypeVar

from repld_cli.dashboard.changes import Content, Panel, Revisions
from repld_cli.dashboard.gists import Gists
from repld_cli.dashboard.output import output_of
from repld_cli.dashboard.timelines import Timelines
from repld_cli.kernels import live_kernels
from repld_cli.transcript.feed import Feed
from repld_kernel.answers import commands_for, valid_answers
from repld_kernel.client import Client
from repld_kernel.client.aio import AsyncioConnection
from repld_kernel.errors import KernelBusy, KernelGone, NoKernel, RepldError
from repld_kernel.protocol import browser, requests
from repld_kernel.protocol.views import AMBIENT, GateView, KernelInfo, OutputGrew, Record, TaskSummary
from repld_kernel.protocol.wire import Request
from repld_kernel.records.preview import clean

T = TypeVar("T")

_BATCH_SECONDS = 0.03
_LISTED_TASKS = 100
_LOCATED_TASKS = 10
_VARIABLES = 200
_TAB_LOGS: dict[str, type[browser.GetConsole | browser.GetNetwork]] = {
    "console": browser.GetConsole,
    "network": browser.GetNetwork,
}


class Board:
    def __init__(self, project: str, python: str | None) -> None:
        self.client = Client(project, "dashboard", python=python, connection=AsyncioConnection)
        self.revisions = Revisions()
        self.timelines = Timelines(self.revisions)
        self._feed = Feed(self.client)
        self._batch: asyncio.TimerHandle | None = None
        self._lost_pid: int | None = None
        self._running: list[TaskSummary] = []
        self._panels = {
            name: Panel(self.revisions, load, period)
            for name, load, period in (
                ("kernel", self._kernel, 1),
                ("whereabouts", self._whereabouts, 1),
                ("variables", self._variables, 3),
                ("ambient", self._ambient, 3),
                ("browser", self._browser, 1),
                ("gists", Gists(project).load, 2),
                ("others", self._others, 3),
            )
        }
        self._tab_logs: dict[str, Panel] = {}
        self.client.on_record = self._on_record
        self.client.on_output = self._on_output
        self.client.on_lost = self._on_lost
        self._catch_up()

    def panel(self, name: str) -> Panel:
        """One of the fixed panels, or a tab's log: `console:TARGET` or `network:TARGET`."""
        if panel := self._panels.get(name) or self._tab_logs.get(name):
            return panel
        log, _, target = name.partition(":")
        if log not in _TAB_LOGS:
            raise RepldError(f"There is no panel {name[:40]!r}.")
        self._tab_logs = {name: panel for name, panel in self._tab_logs.items() if not panel.idle}
        return self._tab_logs.setdefault(name, Panel(self.revisions, partial(self._tab_log, log, target), 1))

    def outdate(self, *names: str) -> None:
        """Refresh these panels soon, or else all of them."""
        for name in names or self._panels:
            self._panels[name].outdate()

    async def task(self, task_id: str) -> TaskSummary:
        return self.timelines.task(task_id) or await self.client.get_task(task_id)

    def _catch_up(self) -> None:
        if self._batch:
            self._batch.cancel()
        self._batch = None
        for record in self._feed.take():
            self.timelines.add(record)

    def _on_record(self, record: Record) -> None:
        self._feed.receive(record)
        self._batch = self._batch or asyncio.get_running_loop().call_later(_BATCH_SECONDS, self._catch_up)
        if record["type"] == "event":
            self.outdate("browser")
        else:
            self.outdate("kernel", "variables")

    def _on_output(self, output: OutputGrew) -> None:
        if self._batch:
            self._catch_up()  # the task's start may be in it
        self.timelines.note_output(output)
        self.outdate("ambient" if output["task_id"] == AMBIENT else "kernel")

    def _on_lost(self, pid: int) -> None:
        self._lost_pid = pid
        self.outdate()

    async def _kernel(self) -> Content:
        """This also finds each new kernel, and follows it."""
        known = {"name": os.path.basename(self.client.project), "project": _short(self.client.project)}
        pid, self._lost_pid = self._lost_pid, None
        if pid is not None:
            await self.client.ending_of(pid)  # which waits until the journal says how it ended
        self._catch_up()
        previous = self._panels["kernel"].content
        try:
            self._feed.connect()
            status = await self.client.request(requests.GetStatus())
        except (NoKernel, KernelGone):
            self._running = []
            await self.client.record_ending()
            self._catch_up()
            return {**known, "state": "absent", "ending": self.timelines.ending}
        except RepldError as error:
            return {**previous, **known, "state": "silent", "reason": str(error)}
        if (previous.get("state"), previous.get("pid")) != ("running", status["pid"]):
            self.outdate()
        self._catch_up()
        for task in status["running"]:
            self.timelines.note_progress(task)
        tickers = [task for task in status["running"] if task["kind"] == "every"]
        tasks = (task for task in status["running"] if task["kind"] != "every")
        # However many jobs there are, the cell that holds the kernel up is listed.
        self._running = sorted(tasks, key=lambda task: task["kind"] == "defer")
        return {
            **_kernel_view(status),
            "state": "running",
            "clients": [clean(name) for name in status["clients"]],
            "gates": [_gate_view(gate) for gate in status["gates"]],
            "tasks": _tasks_view(self._running),
            "tickers": _tasks_view(tickers),
        }

    async def _ask(self, request: Request[T]) -> T:
        """Only the kernel panel keeps asking a frozen kernel, so that requests do not pile up for it."""
        if reason := self._panels["kernel"].content.get("reason"):
            raise KernelBusy(reason)
        return await self.client.request(request)

    async def _whereabouts(self) -> Content:
        ids = [task["task_id"] for task in self._running[:_LOCATED_TASKS]]
        return {each: (await self._ask(requests.GetTask(task_id=each)))["where"] for each in ids}

    async def _variables(self) -> Content:
        return await self._ask(requests.ListVariables(limit=_VARIABLES))

    async def _ambient(self) -> Content:
        return await asyncio.to_thread(output_of, await self._ask(requests.GetTask(task_id=AMBIENT)))

    async def _browser(self) -> Content:
        return await self._ask(browser.GetBrowser())

    async def _tab_log(self, log: str, target: str) -> Content:
        return dict(await self._ask(_TAB_LOGS[log](target=target)))

    async def _others(self) -> Content:
        return {"kernels": [_kernel_view(info) for info in live_kernels() if info["project"] != self.client.project]}


def _short(path: str) -> str:
    home = os.path.expanduser("~")
    return "~" + path.removeprefix(home) if path.startswith(home + os.sep) else path


def _kernel_view(info: KernelInfo) -> Content:
    return {
        "name": os.path.basename(info["project"]),
        "project": _short(info["project"]),
        "pid": info["pid"],
        "python": _short(info["python"]),
        "python_version": info["python_version"],
        "started": info["started"],
    }


def _tasks_view(tasks: list[TaskSummary]) -> Content:
    """Without the fields that change by the moment, which would wake the page for nothing."""
    steady = ("task_id", "kind", "label", "cell", "started")
    listed = [{key: value for key, value in task.items() if key in steady} for task in tasks[:_LISTED_TASKS]]
    return {"listed": listed, "total": len(tasks)}


def _gate_view(gate: GateView) -> Content:
    return {
        "gate_id": gate["gate_id"],
        "prompt": clean(gate["prompt"]),
        "answers": "with a secret" if gate.get("secret") else clean(valid_answers(gate["kind"], gate["options"])),
        "commands": [line.strip() for line in commands_for(gate).splitlines()],
        "expires": gate["expires"],
        "default": None if gate["default"] is None else str(gate["default"]),
    }
