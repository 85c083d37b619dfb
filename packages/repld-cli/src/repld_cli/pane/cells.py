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
        self.frame = ""
        """Where they run, if not in `__main__`: "error" or a task's id, maybe with ":N" for a caller."""
        self._client = client
        self._complain = complain
        self._on_end = on_end
        self._turn = asyncio.Lock()

    @property
    def frame_task(self) -> str:
        return "" if self.frame.startswith("error") else self.frame.partition(":")[0]

    async def run_in_turn(self, code: str) -> None:
        if self.frame:  # whose task may be the very cell that has the turn
            await self.run_now(code)
            return
        self.queued.append(code)
        async with self._turn:
            if self.queued:
                await self._run(self.queued.popleft(), now=False, at="")

    async def run_now(self, code: str, at: str | None = None) -> None:
        """It waits neither for these cells nor for those of other clients."""
        await self._run(code, now=True, at=self.frame if at is None else at)

    async def _run(self, code: str, *, now: bool, at: str) -> None:
        task_id = new_task_id()
        self.running.append(task_id)
        try:
            task = await self._client.exec(code, _WAIT_SECONDS, task_id, now=now, at=at)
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
