"""The three model APIs that the hosts speak, as far as one tool call or one sentence needs them."""

import json
from collections.abc import Callable
from typing import NamedTuple


class ToolCall(NamedTuple):
    name: str
    arguments: dict | str
    """A string is the input of a free-form tool."""
    namespace: str | None = None


class Dialect(NamedTuple):
    history: str
    """The key of the conversation in a request."""
    stream: Callable[[ToolCall | str, int], list[dict]]
    """The events that carry one turn of the model's, given a serial number for their ids."""


def is_the_models(item):
    """Whether the model said this item of a conversation, in any dialect."""
    return item.get("role") in ("assistant", "model") or item.get("type") in ("function_call", "custom_tool_call")


def _anthropic(turn, serial):
    if isinstance(turn, ToolCall):
        opening = {"type": "tool_use", "id": f"toolu_{serial}", "name": turn.name, "input": {}}
        growth = {"type": "input_json_delta", "partial_json": json.dumps(turn.arguments)}
    else:
        opening, growth = {"type": "text", "text": ""}, {"type": "text_delta", "text": turn}
    cost = {"usage": {"input_tokens": 1, "output_tokens": 1}}
    envelope = {"id": f"msg_{serial}", "type": "message", "role": "assistant", "model": "mock", "content": []}
    ending = {"stop_reason": "tool_use" if isinstance(turn, ToolCall) else "end_turn"}
    return [
        {"type": "message_start", "message": envelope | cost},
        {"type": "content_block_start", "index": 0, "content_block": opening},
        {"type": "content_block_delta", "index": 0, "delta": growth},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending} | cost,
        {"type": "message_stop"},
    ]


def _openai(turn, serial):
    if isinstance(turn, ToolCall):
        item = {"call_id": f"call_{serial}", "name": turn.name, "namespace": turn.namespace}
        if isinstance(turn.arguments, str):
            item |= {"type": "custom_tool_call", "input": turn.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(turn.arguments)}
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": turn}]}
    response = {"response": {"id": f"resp_{serial}"}}
    return [
        {"type": "response.created"} | response,
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed"} | response,
    ]


def _google(turn, serial):
    is_call = isinstance(turn, ToolCall)
    part = {"functionCall": {"name": turn.name, "args": turn.arguments}} if is_call else {"text": turn}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


BY_PATH = {
    "/messages": Dialect("messages", _anthropic),
    "/responses": Dialect("input", _openai),
    ":streamGenerateContent": Dialect("contents", _google),
}
