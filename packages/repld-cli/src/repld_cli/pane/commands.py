"""Lines that begin with `%`, which no Python statement does. They steer the pane."""

from __future__ import annotations

import re
from collections.abc import Awaitable, Callable

from repld_cli.pane.cells import OwnCells
from repld_cli.pane.vitals import Vitals
from repld_cli.transcript.wording import clock
from repld_kernel.client import Client, task_id_of
from repld_kernel.errors import RepldError
from repld_kernel.paths import KernelPaths
from repld_kernel.protocol.live import GetLiveCode
from repld_kernel.protocol.state import DescribeState
from repld_kernel.records.preview import clean, one_line

_STATE_SECONDS = 10
_RELOADS = 5


def is_command(text: str) -> bool:
    return text.lstrip().startswith("%")


class Commands:
    def __init__(
        self, client: Client, cells: OwnCells, vitals: Vitals, say: Callable[[str], None], switch: Callable[[str], None]
    ) -> None:
        self._client = client
        self._cells = cells
        self._vitals = vitals
        self._say = say
        self._switch = switch
        self._by_name: dict[str, Callable[[str], Awaitable[None]]] = {
            "%now": cells.run_now,
            "%at": self._enter_frame,
            "%step": lambda task: self._move(task, "step({!r})"),
            "%into": lambda task: self._move(task, "step({!r}, into=True)"),
            "%resume": self._resume,
            "%state": self._show_state,
            "%kernel": self._switch_kernel,
        }

    async def run(self, line: str) -> None:
        name = line.split()[0]
        if name != "%now":  # whose code is shown as a cell
            self._say(f">>> {one_line(line, 200)}")
        if name not in self._by_name:
            raise RepldError(f"The pane has no {name[:40]}. It has {', '.join(self._by_name)}.")
        await self._by_name[name](line.strip().removeprefix(name).strip())

    async def _enter_frame(self, at: str) -> None:
        if self._cells.frame and not at:
            self._cells.frame = ""
            return
        name = re.sub(r":\d+$", "", at)
        self._cells.frame = at  # at once, for lines that were typed ahead
        if name != "error":
            try:
                self._cells.frame = await self._task_meant(name) + at.removeprefix(name)
            except RepldError:
                self._cells.frame = ""
                raise

    async def _move(self, name: str, call: str) -> None:
        await self._cells.run_now(f"import repld; repld.{call.format(await self._task_meant(name))}", at="")

    async def _resume(self, name: str) -> None:
        task_id = await self._task_meant(name)
        if task_id == self._cells.frame_task:
            self._cells.frame = ""
        await self._move(task_id, "resume({!r})")
        self._vitals.note_resumed(task_id)

    async def _task_meant(self, name: str) -> str:
        """The named one, else the one whose frame the prompt is in, else the latest that is paused."""
        if name:
            return (await self._client.get_task(await task_id_of(self._client, name)))["task_id"]
        paused = [task_id for task_id, task in self._vitals.running.items() if task["state"] == "paused"]
        if not (self._cells.frame_task or paused):
            raise RepldError("No task is paused. Name one by its id or its label.")
        return self._cells.frame_task or paused[-1]

    async def _show_state(self, _: str) -> None:
        lines = [await self._client.request(DescribeState(), wait=_STATE_SECONDS)]
        code = await self._client.request(GetLiveCode())
        lines += [f"At {clock(each['time'])}: {each['text']}" for each in code["reloads"][-_RELOADS:]]
        lines += [f"Stale: {each['reason']}" for each in code["stale"]]
        lines += [f"Edited, and reloaded before the next cell: {path}" for path in code["edited"]]
        self._say(clean("\n".join(lines)))

    async def _switch_kernel(self, name: str) -> None:
        names = ["main", *(paths.kernel for paths in KernelPaths.named(self._client.project))]
        if name not in names:
            missing = f"There is no kernel {name[:40]!r}; `repld --kernel NAME` starts one. " if name else ""
            raise RepldError(f"{missing}This project's kernels are: {', '.join(names)}.")
        if self._cells.queued:
            raise RepldError("Some of what you typed has not run yet. Wait for it, or drop it with Ctrl-C.")
        self._switch(name)
