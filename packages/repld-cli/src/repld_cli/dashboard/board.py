"""Everything that the page shows of one kernel, gathered from the kernel and from its files."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from repld_cli.dashboard import views
from repld_cli.dashboard.ambient import Ambient
from repld_cli.dashboard.changes import Content, Panel, Revisions
from repld_cli.dashboard.gists import Gists
from repld_cli.dashboard.output import EXPANDED_CHARS, Output, output_of
from repld_cli.dashboard.timelines import Timelines
from repld_cli.transcript.feed import Feed
from repld_kernel.client import Client
from repld_kernel.client.aio import AsyncioConnection
from repld_kernel.errors import KernelBusy, KernelGone, NoKernel, RepldError
from repld_kernel.protocol import browser, requests
from repld_kernel.protocol.live import GetLiveCode
from repld_kernel.protocol.state import GetHealth
from repld_kernel.protocol.views import AMBIENT, OutputGrew, Record, TaskSummary
from repld_kernel.protocol.wire import Request

T = TypeVar("T")

_BATCH_SECONDS = 0.03
_VARIABLES = 200


class Board:
    def __init__(self, project: str, python: str | None, kernel: str) -> None:
        self.client = Client(project, "dashboard", kernel=kernel, python=python, connection=AsyncioConnection)
        self.revisions = Revisions()
        self.timelines = Timelines(self.revisions)
        self._feed = Feed(self.client)
        self._batch: asyncio.TimerHandle | None = None
        self._lost_pid: int | None = None
        self._ambient = Ambient(
            self.client, self.timelines.kernels, lambda: self._ask(requests.GetTask(task_id=AMBIENT))
        )
        gists = Gists(project, self._ask)
        # Each panel's loader, which takes the filter and the browser's tab, and the seconds between its calls.
        self._sources: dict[str, tuple[Callable[[str, str], Awaitable[Content]], float]] = {
            "whereabouts": (lambda *_: self._ask(requests.ListWhereabouts()), 1),
            "variables": (lambda search, _: self._variables(search), 3),
            "health": (lambda *_: self._health(), 3),
            "code": (lambda *_: self._ask(GetLiveCode()), 2),
            "saves": (lambda *_: asyncio.to_thread(views.of_saves, project), 3),
            "kernels": (lambda *_: asyncio.to_thread(views.of_kernels, project), 3),
            "ambient": (lambda search, _: self._ambient.load(search), 3),
            "gists": (lambda *_: gists.load(), 2),
            "browser": (lambda *_: self._ask(browser.GetBrowser()), 1),
            "console": (lambda search, tab: self._ask(browser.GetConsole(target=tab, filter=search)), 1),
            "network": (lambda search, tab: self._ask(browser.GetNetwork(target=tab, filter=search)), 1),
        }
        self._kernel_panel = Panel(self.revisions, self._kernel, 1)
        self._panels = {("kernel", "", ""): self._kernel_panel}
        self.client.on_record = self._on_record
        self.client.on_output = self._on_output
        self.client.on_lost = self._on_lost
        self._catch_up()

    def panel(self, name: str, search: str = "", tab: str = "") -> Panel:
        """A page shows this panel, so it is kept fresh for a while."""
        is_log = name in ("console", "network")
        key = (name, search if is_log or name in ("variables", "ambient") else "", tab if is_log else "")
        if key not in self._panels:
            if name not in self._sources:
                raise RepldError(f"There is no panel {name[:40]!r}.")
            load, period = self._sources[name]
            self._panels = {key: each for key, each in self._panels.items() if not (any(key[1:]) and each.idle)}
            self._panels[key] = Panel(self.revisions, partial(load, *key[1:]), period)
        self._panels[key].want()
        return self._panels[key]

    def outdate(self, *names: str) -> None:
        """Refresh these panels soon, or else all of them."""
        for (name, _, _), panel in self._panels.items():
            if name in names or not names:
                panel.outdate()

    async def task(self, task_id: str) -> TaskSummary:
        task_id = AMBIENT if self._ambient.pid_of(task_id) else task_id
        return self.timelines.task(task_id) or await self.client.get_task(task_id)

    async def expanded_output(self, task_id: str) -> Output:
        if pid := self._ambient.pid_of(task_id):
            return await self._ambient.output(pid, EXPANDED_CHARS)
        return await asyncio.to_thread(output_of, await self.task(task_id), EXPANDED_CHARS)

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
            self.outdate("kernel", "whereabouts", "variables", "code")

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
        known = views.of_project(self.client.project)
        pid, self._lost_pid = self._lost_pid, None
        if pid is not None:
            await self.client.ending_of(pid)  # which waits until the journal says how it ended
        self._catch_up()
        previous = self._kernel_panel.content
        try:
            self._feed.connect()
            status = await self.client.request(requests.GetStatus())
        except (NoKernel, KernelGone):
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
        return views.of_status(status)

    async def _ask(self, request: Request[T]) -> T:
        """Only the kernel panel keeps asking a frozen kernel, so that requests do not pile up for it."""
        if reason := self._kernel_panel.content.get("reason"):
            raise KernelBusy(reason)
        return await self.client.request(request)

    async def _variables(self, search: str) -> Content:
        return views.of_variables(await self._ask(requests.ListVariables(limit=_VARIABLES, filter=search)))

    async def _health(self) -> Content:
        return views.of_health(await self._ask(GetHealth()))
