"""The tools, resources and events of one project's kernel, apart from any MCP transport."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import mcp_types as types

from repld_bridge import hosts, replies, resources, tools
from repld_bridge.agent import Agent
from repld_bridge.gists import overview
from repld_bridge.gists.toolbox import Toolbox
from repld_bridge.texts import read_text
from repld_kernel.client import new_task_id
from repld_kernel.errors import RepldError
from repld_kernel.protocol.views import Event
from repld_kernel.records.preview import clean

# Some hosts cut the instructions here.
_INSTRUCTION_CHARS = 2048
_GIST_LIST_CHARS = 1100


class Service:
    def __init__(self, project: str, python: str | None) -> None:
        self.project = project
        self.agent = Agent(project, python)
        self._toolbox = Toolbox(project, self.agent)
        self._built_in = [tool.describe() for tool in tools.BUILT_IN.values()]
        self._open = False

    def instructions(self) -> str:
        text = read_text("instructions")
        room = min(_GIST_LIST_CHARS, _INSTRUCTION_CHARS - len(text) - 1)
        return f"{text}\n{overview.for_instructions(self._toolbox.watcher.catalog.public, room)}"

    async def list_tools(self) -> list[types.Tool]:
        return [*self._built_in, *self._toolbox.listing()]

    async def call_tool(
        self, name: str, arguments: dict[str, Any] | None = None, *, task_id: str | None = None
    ) -> types.CallToolResult:
        """Run one of `list_tools`. A failure is a result with `is_error`, not an exception."""
        task_id = task_id or new_task_id()
        try:
            reply = await self.answer(name, arguments or {}, task_id)
        except tools.UnknownTool as error:
            return replies.text_reply(str(error), is_error=True)
        self.agent.confirm(task_id)
        return reply

    async def answer(self, name: str, arguments: dict[str, Any], task_id: str) -> types.CallToolResult:
        """`call_tool` for a caller that calls `agent.confirm` itself, once it has passed the reply on.

        Raises `UnknownTool` for an unknown tool.
        """
        self._check_open()
        self.agent.present = True
        self.agent.answering += 1
        try:
            reply = await self._run(name, arguments, task_id)
            await self.agent.report_endings()
        finally:
            self.agent.answering -= 1
        if name != "wait" and (digest := self.agent.inbox.take_digest(hosts.text_of(reply.content))):
            reply.content.append(types.TextContent(text=clean(digest)))
        self._fit_to_host(reply, task_id)
        return reply

    async def _run(self, name: str, arguments: dict[str, Any], task_id: str) -> types.CallToolResult:
        try:
            if name in tools.BUILT_IN:
                return await tools.parse_call(name, arguments).run(self.agent, task_id)
            return await self._toolbox.call(name, arguments, task_id)
        except tools.UnknownTool:
            raise
        except (RepldError, OSError) as error:
            return replies.text_reply(str(error), is_error=True)

    def _fit_to_host(self, reply: types.CallToolResult, task_id: str) -> None:
        host = self.agent.host
        if reply.is_error and not host.shows_pictures_in_errors:
            task = self.agent.client_with(task_id).history.task(task_id)
            hosts.name_pictures(reply, task["images"] if task else [])
        if not host.separates_blocks:
            hosts.join_text(reply)

    async def cancel_if_started(self, task_id: str) -> None:
        with suppress(RepldError):  # the call started no task
            await self.agent.client_with(task_id).cancel(task_id)

    def list_resources(self) -> list[types.Resource]:
        return resources.listing(self.project)

    def list_resource_templates(self) -> list[types.ResourceTemplate]:
        return resources.templates()

    async def read_resource(self, uri: str) -> types.ReadResourceResult:
        """Raises `RepldError` for an unknown resource."""
        self._check_open()
        text, mime_type = await resources.read(uri, self.agent.client)
        return types.ReadResourceResult(
            contents=[types.TextResourceContents(uri=uri, text=clean(text), mime_type=mime_type)]
        )

    @contextmanager
    def listening(self) -> Iterator[AsyncIterator[Event]]:
        """The events from now until the block ends."""
        self._check_open()
        with self.agent.listening() as events:
            self.agent.arrive()
            yield events

    def _check_open(self) -> None:
        if not self._open:
            raise RuntimeError("Use the bridge inside `async with Bridge(...) as bridge`.")
