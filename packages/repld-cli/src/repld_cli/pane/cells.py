"""The cells typed at this prompt. They run one after another, as at any Python prompt."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Callable

from repld_kernel.client import Client, new_task_id
from repld_kernel.errors import RepldError
from repld_kernel.protocol.views import TaskView

_WAIT_SECONDS = 60


class OwnCells:
    def __init__(self, client: Client, complain: Callable[[str], None], on_end: Callable[[TaskView], None]) -> None:
        self.running: list[str] = []
        self.queued: deque[str] = deque()
        self._client = client
        self._complain = complain
        self._on_end = on_end
        self._turn = asyncio.Lock()

    async def run_in_turn(self, code: str) -> None:
        self.queued.append(code)
        async with self._turn:
            if self.queued:
                await self.run_now(self.queued.popleft())

    async def run_now(self, code: str) -> None:
        task_id = new_task_id()
        self.running.append(task_id)
        try:
            task = await self._client.exec(code, _WAIT_SECONDS, task_id)
            while not task["done"]:
                task = await self._client.get_task(task_id, _WAIT_SECONDS)
            self._on_end(task)
            if task["state"] == "lost":
                self._drop_queued()
        except RepldError as error:
            self._complain(str(error))
            self._drop_queued()
        finally:
            self.running.remove(task_id)

    async def cancel_latest(self) -> None:
        self._drop_queued()
        if self.running:
            outcome = await self._client.cancel(self.running[-1])
            if not outcome["done"]:
                self._complain(outcome["message"])

    def _drop_queued(self) -> None:
        if self.queued:
            self._complain("What you typed after that cell was not run. The up arrow brings it back.")
            self.queued.clear()
