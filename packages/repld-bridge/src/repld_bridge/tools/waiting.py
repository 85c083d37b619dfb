"""What the `wait` tool answers."""

from __future__ import annotations

import anyio
from mcp_types import CallToolResult, ContentBlock

from repld_bridge import replies
from repld_bridge.agent import Agent
from repld_kernel.errors import KernelBusy
from repld_kernel.protocol.events import kind_of
from repld_kernel.protocol.views import Event
from repld_kernel.records.preview import one_line

_LISTED = 10
_LABEL_CHARS = 40


async def wait(agent: Agent, seconds: float) -> CallToolResult:
    if not agent.inbox.mailbox:
        await agent.catch_up()
    blocks = not agent.inbox.mailbox
    events = await agent.inbox.wait_for_events(seconds)
    text = agent.inbox.in_full(events) if events else await _without_events(agent, seconds)
    try:
        pictures = await _pictures(agent, events)
    except anyio.get_cancelled_exc_class():
        agent.inbox.to_repeat += events
        raise
    agent.inbox.finished_in_digests.clear()
    repeated = agent.inbox.take_repeated(unless=events)
    if blocks and not agent.host.cancels:  # its user may have interrupted this call long ago
        agent.inbox.to_repeat = events
    reply = replies.text_reply("\n".join([*repeated, text]))
    reply.content += pictures
    return reply


async def _pictures(agent: Agent, events: list[Event]) -> list[ContentBlock]:
    finished = (event["meta"] for event in events if kind_of(event) == "task_done")
    tasks = (agent.link(meta.get("kernel", "")).client.history.task(meta["task_id"]) for meta in finished)
    return await replies.pictures_of(*filter(None, tasks))


async def _without_events(agent: Agent, seconds: float) -> str:
    """A subagent shares its parent's bridge, so the awaited event may have gone out with a reply to someone else."""
    lines = [f"No events in {seconds:g} s."]
    if finished := [event["meta"] for event in agent.inbox.finished_in_digests]:
        named = [f"{_name(meta['task_id'], meta['label'])} {meta['state']}" for meta in finished]
        lines.append(f"Ended since the last `wait`, and reported in other replies: {_listed(named)}.")
    if not any(link.client.connected for link in agent.links.values()):
        return "\n".join([*lines, "No kernel is running; `exec` starts one."])
    try:
        running = [_name(task["task_id"], task["label"]) for task in await agent.running()]
    except KernelBusy as busy:
        return "\n".join([*lines, str(busy)])
    return "\n".join([*lines, f"Still running: {_listed(running)}." if running else "Nothing is running."])


def _name(task_id: str, label: str) -> str:
    return f"{task_id} ({one_line(label, _LABEL_CHARS)})"


def _listed(names: list[str]) -> str:
    earlier = [f"{len(names) - _LISTED:,} earlier ones"] if len(names) > _LISTED else []
    return ", ".join([*earlier, *names[-_LISTED:]])
