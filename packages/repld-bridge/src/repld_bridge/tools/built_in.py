"""The built-in tools. Each is declared once: its fields are its schema, and `run` is what it does."""

from __future__ import annotations

from abc import abstractmethod
from typing import Annotated, Any, ClassVar

import anyio
import anyio.lowlevel
from mcp_types import CallToolResult, Tool, ToolAnnotations
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from repld_bridge import replies
from repld_bridge.agent import Agent
from repld_bridge.texts import read_text
from repld_bridge.tools import offsets, waiting
from repld_kernel import limits
from repld_kernel.client import task_id_of
from repld_kernel.errors import RepldError
from repld_kernel.protocol.events import kind_of
from repld_kernel.records.preview import one_line
from repld_kernel.wording import listed

Seconds = Annotated[float, Field(ge=0, le=limits.WAIT_SECONDS, allow_inf_nan=False)]


class UnknownTool(RepldError):
    """MCP makes this an error of the protocol, where any other failure is a result."""


class BuiltIn(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    name: ClassVar[str]
    read_only: ClassVar[bool] = False
    """Hosts run such a tool unasked, so it must not start a kernel, which runs the project's code."""

    @abstractmethod
    async def run(self, agent: Agent, new_task_id: str) -> CallToolResult:
        """A task that this call starts takes `new_task_id`, so that cancelling the request can stop it."""

    @classmethod
    def describe(cls) -> Tool:
        schema = cls.model_json_schema()
        properties = {
            name: {key: value for key, value in field.items() if key in ("type", "default")}
            for name, field in schema["properties"].items()
        }
        return Tool(
            name=cls.name,
            description=read_text(cls.name),
            input_schema={"type": "object", "properties": properties, "required": schema.get("required", [])},
            annotations=ToolAnnotations(read_only_hint=True) if cls.read_only else None,
            _meta={"anthropic/alwaysLoad": True},
        )


class Exec(BuiltIn):
    name = "exec"

    code: str
    timeout: Seconds = 2.0
    now: bool = False
    at: str = ""
    kernel: str = ""

    async def run(self, agent: Agent, new_task_id: str) -> CallToolResult:
        due = anyio.current_time() + agent.patience
        client = await agent.start(self.kernel or agent.kernel_of(self.at.partition(":")[0]))
        timeout = max(min(self.timeout, due - anyio.current_time()), 0)
        return await replies.result_reply(await client.exec(self.code, timeout, new_task_id, now=self.now, at=self.at))


class GetTask(BuiltIn):
    name = "get_task"
    read_only = True

    task_id: str
    wait: Seconds = 0
    offset: Annotated[int, Field(ge=0)] = 0

    async def run(self, agent: Agent, new_task_id: str) -> CallToolResult:
        client = agent.client_with(self.task_id)
        task_id = await task_id_of(client, self.task_id)
        task = await client.get_task(task_id, min(self.wait, agent.patience))
        reply = await replies.status_reply(offsets.since(task, self.offset))
        if task["done"]:
            _mark_completion_shown(agent, task_id)
        return reply


class Cancel(BuiltIn):
    name = "cancel"

    task_id: str

    async def run(self, agent: Agent, new_task_id: str) -> CallToolResult:
        client = agent.client_with(self.task_id)
        outcome = await client.cancel(await task_id_of(client, self.task_id))
        if outcome["cancelled"]:
            _mark_completion_shown(agent, outcome["task_id"])
        return replies.json_reply(outcome)


class Wait(BuiltIn):
    name = "wait"
    read_only = True

    timeout: Seconds = 30

    async def run(self, agent: Agent, new_task_id: str) -> CallToolResult:
        return await waiting.wait(agent, min(self.timeout, agent.patience))


class Restart(BuiltIn):
    name = "restart"

    keep: bool = False
    force: bool = False
    kernel: str = ""

    async def run(self, agent: Agent, new_task_id: str) -> CallToolResult:
        link = agent.link(self.kernel)
        restarted = await link.restart(keep=self.keep, force=self.force, seconds=agent.patience)
        agent.note_interpreter(link.client)
        version = link.client.info and link.client.info["python_version"]
        text = f"A fresh kernel is running, on Python {version}.\n{restarted.report}"
        try:
            await anyio.lowlevel.checkpoint_if_cancelled()
        except anyio.get_cancelled_exc_class():
            agent.notice("state", f"The restart was interrupted too late to stop. {text.rstrip()}")
            raise
        return replies.text_reply(text.rstrip(), is_error=restarted.failed)


BUILT_IN: dict[str, type[BuiltIn]] = {tool.name: tool for tool in (Exec, GetTask, Cancel, Wait, Restart)}


def parse_call(name: str, arguments: dict[str, Any]) -> BuiltIn:
    try:
        return BUILT_IN[name].model_validate(arguments)
    except ValidationError as error:
        problems = [f"`{one_line('.'.join(map(str, each['loc'])), 80)}`: {each['msg']}" for each in error.errors()]
        raise RepldError(f"Bad arguments for {name}: {listed(problems, 10, '; ')}.") from None


def _mark_completion_shown(agent: Agent, task_id: str) -> None:
    agent.inbox.mark_shown(lambda event: kind_of(event) == "task_done" and event["meta"].get("task_id") == task_id)
