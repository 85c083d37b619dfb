"""Tool results. None has `structuredContent`, which would hide its text from the model."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

import anyio.to_thread
from mcp_types import CallToolResult, ContentBlock, TextContent

from repld_bridge.pictures import picture_blocks
from repld_kernel.protocol.views import TaskSummary, TaskView
from repld_kernel.records.preview import clean
from repld_kernel.wording import listed

_NAMED_CELLS = 3
_META_FIELDS = ("task_id", "done", "spill_path", "cancelled")
_OPTIONAL_FIELDS = ("state", "seconds", "where", "error", "text", "truncated")
# `clean` would spell these out in a way that is not JSON.
_JSON_ESCAPES = {code: f"\\u{code:04x}" for code in range(0x7F, 0xA0)} | dict.fromkeys(range(0xD800, 0xE000), "?")


def text_reply(text: str, *, is_error: bool = False, fields: Mapping[str, Any] | None = None) -> CallToolResult:
    meta = {name: fields[name] for name in _META_FIELDS if name in fields} if fields else None
    if meta and meta.get("spill_path"):
        meta["spill_path"] = clean(meta["spill_path"])
    return CallToolResult(content=[TextContent(text=clean(text))], is_error=is_error, _meta=meta)


def json_reply(fields: Mapping[str, Any]) -> CallToolResult:
    return text_reply(json.dumps(fields, ensure_ascii=False).translate(_JSON_ESCAPES), fields=fields)


async def result_reply(task: TaskView) -> CallToolResult:
    """The reply to a call that started `task`: its plain output, or its id if it still runs."""
    reply = await (_finished_reply(task) if task["done"] else status_reply(task))
    if others := task["also_running"]:
        reply.content.append(TextContent(text=clean(f"Still running: {listed(others, _NAMED_CELLS)}")))
    return reply


async def _finished_reply(task: TaskView) -> CallToolResult:
    text = task["text"].removesuffix("\n") or task["error"] or ("(no output)" if task["state"] == "done" else "")
    reply = text_reply(text or "Cancelled.", is_error=task["state"] != "done", fields=task)
    reply.content += await pictures_of(task)
    return reply


async def status_reply(task: TaskView) -> CallToolResult:
    view: Mapping[str, Any] = task
    fields = {"task_id": task["task_id"], "done": task["done"]}
    fields |= {name: view[name] for name in _OPTIONAL_FIELDS if view[name] or name == "text"}
    if task["size"] and not task["done"]:
        fields["offset"] = task["size"]
    reply = json_reply(fields | {"spill_path": task["spill_path"]})
    if task["done"]:
        reply.content += await pictures_of(task)
    return reply


async def pictures_of(*tasks: TaskSummary) -> list[ContentBlock]:
    paths = [path for task in tasks for path in task["images"]]
    return await anyio.to_thread.run_sync(picture_blocks, paths, abandon_on_cancel=True) if paths else []
