"""Puts Chrome's `RemoteObject`s, which stand for a page's values, into words."""

import json

from repld_kernel.browser.cdp.connection import Json

_STACK_LINES = 4


def is_cut_short(remote: Json) -> bool:
    """Whether Chrome's preview of a plain object leaves something out: it has one level, and five fields."""
    if remote.get("type") != "object" or "objectId" not in remote or remote.get("subtype") not in (None, "array"):
        return False
    if (preview := remote.get("preview")) is None:  # as in the messages that Chrome replays
        return remote.get("className") in ("Object", "Array")
    is_nested = any(each["type"] == "object" or "…" in each.get("value", "") for each in preview["properties"])
    return remote.get("className") in ("Object", "Array") and (is_nested or preview["overflow"])


def thrown(details: Json) -> str:
    """What a page threw, from Chrome's `ExceptionDetails`."""
    if "exception" not in details:
        return str(details["text"])
    how = "Uncaught (in promise)" if "in promise" in details["text"] else "Uncaught"
    return f"{how} {describe(details['exception'])}"


def describe(remote: Json) -> str:
    if "value" in remote:
        return remote["value"] if remote["type"] == "string" else json.dumps(remote["value"])
    preview = remote.get("preview")
    if preview is None or remote.get("subtype") not in (None, "array"):
        return "\n".join(remote.get("description", "undefined").splitlines()[: _STACK_LINES + 1])
    is_array = remote.get("subtype") == "array"
    parts = [("" if is_array else f"{each['name']}: ") + _property(each) for each in preview["properties"]]
    inside = ", ".join(parts + ["…"] * preview["overflow"])
    return f"[{inside}]" if is_array else f"{{{inside}}}"


def _property(preview: Json) -> str:
    value = preview.get("value", "…")
    return json.dumps(value, ensure_ascii=False) if preview["type"] == "string" else str(value)
