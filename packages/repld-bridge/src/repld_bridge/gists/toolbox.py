"""The gists' tools: kept in step with the files, listed without a kernel, and run in one."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import anyio
import mcp_types as types

from repld_bridge import replies
from repld_bridge.agent import Agent
from repld_bridge.tools import UnknownTool
from repld_gist import catalog
from repld_gist.watch import File, Watcher
from repld_kernel.errors import RepldError
from repld_kernel.protocol.gists import CallTool, DescribeTools, RealSchemas
from repld_kernel.records.preview import shorten

if TYPE_CHECKING:
    from repld_bridge.gists.offers import Offer, Reading

REPLY_SECONDS = 30
_POLL_SECONDS = 1.0
_LOGGED_CHARS = 2000
_UNREAD_NAMED = 3
_NOTICE = "gist"


class Toolbox:
    """Gists are parsed only once their tools are asked for, and then only when they change."""

    def __init__(self, project: str, agent: Agent) -> None:
        self.watcher = Watcher(project)
        self.watcher.poll()
        self._project = project
        self._agent = agent
        self._readings: dict[File, Reading] = {}
        self._offers: dict[str, Offer] = {}
        self._withheld: dict[str, str] = {}
        self._problems: list[str] = []
        self._real = RealSchemas(revision="", schemas=[])
        self._outdated = True
        self._unannounced = False

    def listing(self) -> list[types.Tool]:
        self._update()
        return [offer.listing for offer in self._offers.values()]

    async def call(self, name: str, arguments: dict[str, Any], task_id: str) -> types.CallToolResult:
        offer = self._offers.get(name)
        if offer is None or not self._is_current(offer.file):
            self._update()
            offer = self._offers.get(name)
        if offer is None:
            if name in self._withheld:
                raise RepldError(self._withheld[name])
            unread = [reading.problem for reading in self._readings.values() if reading.problem]
            raise UnknownTool(" ".join([f"There is no tool {name[:80]!r}.", *unread[:_UNREAD_NAMED]]))
        given = ", ".join(f"{key}={value!r}" for key, value in arguments.items())
        request = CallTool(
            task_id=task_id,
            deadline=0,
            gist=offer.file.gist.name,
            tool=name,
            is_async=offer.tool.is_async,
            arguments=arguments,
            spelled_out=shorten(f"{name}({given})", _LOGGED_CHARS, "the tool got it all"),
        )
        await self._agent.start()
        task = await self._agent.client.run(request, min(REPLY_SECONDS, self._agent.patience))
        if not offer.called:  # that may have imported the gist
            offer.called = True
            await self._ask_for_real_schemas()
        return await replies.result_reply(task)

    async def watch(self, on_change: Callable[[], Awaitable[object]]) -> None:
        while True:
            await anyio.sleep(_POLL_SECONDS)
            self._update()
            await self._ask_for_real_schemas()
            if self._unannounced:
                self._unannounced = False
                await on_change()

    async def _ask_for_real_schemas(self) -> None:
        if self._offers and self._agent.client.connected:
            with suppress(RepldError):  # the next poll asks again
                request = DescribeTools(known=self._real["revision"])
                if real := await self._agent.client.request(request, patience=_POLL_SECONDS):
                    self._real = real
                    self._adopt_real_schemas()

    def _adopt_real_schemas(self) -> None:
        for real in self._real["schemas"]:
            if (offer := self._offers.get(real["tool"])) and offer.adopt(real):
                self._unannounced = True

    def _is_current(self, file: File) -> bool:
        return catalog.first_file(self._project, file.gist.name) == file.gist and File.read(file.gist) == file

    def _update(self) -> None:
        if self.watcher.poll():
            self._outdated = self._unannounced = True
        if self._outdated:
            self._outdated = False
            self._report(self._rebuild())

    def _rebuild(self) -> list[str]:
        """Returns what keeps a gist or a tool from the agent."""
        seen = self.watcher.catalog
        refusals = self._read_files() if seen.gists or self._readings else []
        return [
            *seen.problems,
            *(f"{gist.path} cannot be imported: {why}. Rename it." for gist, why, by in seen.shadowed if by is None),
            *(reading.problem for reading in self._readings.values() if reading.problem),
            *refusals,
        ]

    def _read_files(self) -> list[str]:
        """Returns why each withheld tool is."""
        from repld_bridge.gists.offers import Offer, Reading  # late: the handshake needs no tools
        from repld_gist.tools import share_names

        files = self.watcher.files
        self._readings = {file: self._readings.get(file) or Reading.of(file) for file in files.values()}
        public = {file.gist.name: reading.found for file, reading in self._readings.items() if not file.gist.private}
        offers, self._withheld, refusals = {}, {}, []
        for gist, found in share_names(public).items():
            file = files[gist]
            for tool in found.tools:
                known = self._offers.get(tool.name)
                offers[tool.name] = known if known and known.file == file else Offer(file, tool)
            for name, problem in found.withheld:
                self._withheld[name] = f"{file.gist.path}, line {problem.line}: {problem.message}."
                refusals.append(self._withheld[name])
        self._offers = offers
        self._adopt_real_schemas()
        return refusals

    def _report(self, problems: list[str]) -> None:
        """Tell the agent of each problem once, unless it is gone before the next reply."""
        before, self._problems = set(self._problems), problems
        settled = before.difference(problems)
        self._agent.inbox.mark_shown(lambda event: event["content"] in settled)
        for problem in problems:
            if problem not in before:
                self._agent.notice(_NOTICE, problem)
