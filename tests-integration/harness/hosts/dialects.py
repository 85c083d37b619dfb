"""The three model APIs that the hosts speak, as far as one tool call or one sentence needs them."""

import json
from typing import NamedTuple


class ToolCall(NamedTuple):
    name: str
    arguments: dict | str
    """A string is the input of a free-form tool."""
    namespace: str | None = None


class Messages:
    """Anthropic's."""

    history = "messages"

    @staticmethod
    def is_the_models(item):
        return item["role"] == "assistant"

    @staticmethod
    def stream(turn, serial):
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


class Responses:
    """OpenAI's."""

    history = "input"

    @staticmethod
    def is_the_models(item):
        return item.get("role") == "assistant" or item.get("type") in ("function_call", "custom_tool_call")

    @staticmethod
    def stream(turn, serial):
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


class Contents:
    """Google's."""

    history = "contents"

    @staticmethod
    def is_the_models(item):
        return item["role"] == "model"

    @staticmethod
    def stream(turn, serial):
        is_call = isinstance(turn, ToolCall)
        part = {"functionCall": {"name": turn.name, "args": turn.arguments}} if is_call else {"text": turn}
        return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


BY_PATH = {"/messages": Messages, "/responses": Responses, ":streamGenerateContent": Contents}
