"""What the journal does not tell: which tasks wait or are paused, the memory, the last save and stale code."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from repld_cli.terminal import Paint
from repld_cli.transcript import wording
from repld_kernel.client import Client
from repld_kernel.errors import RepldError
from repld_kernel.protocol.live import GetLiveCode
from repld_kernel.protocol.requests import GetStatus, ListWhereabouts
from repld_kernel.protocol.state import GetHealth
from repld_kernel.protocol.views import Record, TaskSummary
from repld_kernel.records.preview import clean
from repld_kernel.wording import ago, in_bytes

_LOOK_SECONDS = 0.3
_HEALTH_SECONDS = 3.0
# Every task is queued for a moment, which is no news.
_BRIEF_SECONDS = 0.5


class Vitals:
    def __init__(self, client: Client, say: Callable[[str], None], paint: Paint) -> None:
        self.running: dict[str, TaskSummary] = {}
        self.on_pause: Callable[[TaskSummary], None] = lambda task: None
        self._client = client
        self._say = say
        self._paint = paint
        self._announced: dict[str, str] = {}
        self._health: list[str] = []
        self._health_due = 0.0

    def apply(self, record: Record) -> None:
        task = record["task"]
        if record["type"] == "start":
            self.running[task["task_id"]] = {**task, "state": "running"}
        else:
            self.running.pop(task["task_id"], None)
            self._health_due = min(self._health_due, time.monotonic() + _BRIEF_SECONDS)

    def forget(self) -> None:
        self.running.clear()
        self._health = []

    def note_resumed(self, task_id: str) -> None:
        """If it is paused on the same line now, as in a loop, that is a new pause."""
        self._announced.pop(task_id, None)

    def summary(self) -> list[str]:
        return [*(wording.activity(list(self.running.values())) or ["idle"]), *self._health]

    async def watch(self) -> None:
        while True:
            with suppress(RepldError):  # the status line already shows that there is no kernel
                if self._client.connected and self.running:
                    await self._look_at_tasks()
                if self._client.connected and time.monotonic() > self._health_due:
                    await self._look_at_health()
            await asyncio.sleep(_LOOK_SECONDS + len(self.running) / 200)

    async def _look_at_tasks(self) -> None:
        status = await self._client.request(GetStatus())
        tasks = [task for task in status["running"] if task["task_id"] in self.running]
        tasks = [task for task in tasks if task["state"] != "queued" or task["seconds"] > _BRIEF_SECONDS]
        self.running |= {task["task_id"]: task for task in tasks}
        held = [task for task in tasks if task["state"] != "running"]
        whereabouts = await self._client.request(ListWhereabouts()) if held else {}
        announced, self._announced = self._announced, {}
        for task in (task for task in held if task["task_id"] in whereabouts):
            where = self._announced[task["task_id"]] = whereabouts[task["task_id"]]
            if announced.get(task["task_id"]) != where:
                heading = self._paint(f"‖ {wording.task_name(task)} is {task['state']}", "bold yellow")
                self._say(f"{heading}{self._paint(' · ' + task['task_id'], 'dim')}\n{wording.indented(clean(where))}")
                if task["state"] == "paused":
                    self.on_pause(task)

    async def _look_at_health(self) -> None:
        self._health_due = time.monotonic() + _HEALTH_SECONDS
        health, code = await self._client.request(GetHealth()), await self._client.request(GetLiveCode())
        self._health = [f"{len(code['stale'])} stale"] if code["stale"] else []
        self._health.append(in_bytes(health["memory"]["used"]))
        if save := health["last_save"]:
            self._health.append(f"saved {ago(save['time'])}")
