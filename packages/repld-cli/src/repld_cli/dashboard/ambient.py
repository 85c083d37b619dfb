"""Output that belongs to no task, from this kernel and from those before it."""

from __future__ import annotations

import asyncio
import os
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress

from repld_cli.dashboard.changes import Content
from repld_cli.dashboard.output import Output, Part, output_of
from repld_cli.dashboard.search import Search
from repld_kernel import limits
from repld_kernel.client import Client
from repld_kernel.errors import RepldError
from repld_kernel.protocol.views import AMBIENT, TaskSummary
from repld_kernel.records.preview import decode, preview, shorten

_KERNELS = 5
_LINES = 100
_LINE_CHARS = 1000


class Ambient:
    """Each kernel's has the id `ambient-PID`."""

    def __init__(self, client: Client, kernels: dict[int, float], ask: Callable[[], Awaitable[TaskSummary]]) -> None:
        self._client = client
        self._kernels = kernels
        self._ask = ask

    async def load(self, text: str) -> Content:
        search, shown = Search(text), []
        pids = [pid for pid in self._kernels if os.path.exists(self._file(pid))]
        for pid in pids[-_KERNELS:]:
            if search.words:
                output = await asyncio.to_thread(_matching_lines, self._file(pid), search)
            else:
                output = await self.output(pid, limits.INLINE_CHARS)
            if output["parts"]:
                shown.append({"id": f"{AMBIENT}-{pid}", "started": self._kernels[pid], "output": output})
        note = f"The output of all but the last {_KERNELS} kernels is left out." if len(pids) > _KERNELS else ""
        return {"kernels": shown, "note": note}

    def pid_of(self, task_id: str) -> int | None:
        return next((pid for pid in self._kernels if task_id == f"{AMBIENT}-{pid}"), None)

    async def output(self, pid: int, budget: int) -> Output:
        """Only a running kernel knows where its pictures belong."""
        if self._client.connected and self._client.info and self._client.info["pid"] == pid:
            with suppress(RepldError):
                return await asyncio.to_thread(output_of, await self._ask(), budget)
        text, truncated = await asyncio.to_thread(preview, self._file(pid), budget=budget)
        return Output(parts=[Part(kind="printed", text=text)] if text else [], truncated=truncated)

    def _file(self, pid: int) -> str:
        return self._client.paths.spill(pid, AMBIENT)


def _matching_lines(path: str, search: Search) -> Output:
    lines: deque[str] = deque(maxlen=_LINES)
    total = 0
    for segment in (f"{path}.1", path):
        with suppress(FileNotFoundError), open(segment, "rb") as file:
            for line in decode(file.read()).split("\n"):
                if search.finds(line.casefold()):
                    lines.append(shorten(line, _LINE_CHARS, segment))
                    total += 1
    note = [f"[… {total - len(lines):,} earlier matches in {path} …]"] if total > len(lines) else []
    return Output(parts=[Part(kind="printed", text="\n".join([*note, *lines]))] if lines else [], truncated=False)
