"""A tab's latest console messages. A message that repeats is one row with a count."""

from __future__ import annotations

import re
from collections import OrderedDict

from repld_kernel.browser import limits
from repld_kernel.browser.cdp.connection import Json
from repld_kernel.browser.cdp.remote_objects import describe, thrown
from repld_kernel.browser.page_values import Fields, cut, masked_line

LEVELS = ("debug", "log", "info", "warning", "error")

_LEVEL_OF = {"assert": "error", "verbose": "debug"} | {level: level for level in LEVELS}


class Console:
    def __init__(self) -> None:
        self.dropped = 0
        self._rows: OrderedDict[tuple[str, str, str], Fields] = OrderedDict()

    def rows(self) -> list[Fields]:
        return [Fields(row) for row in list(self._rows.values())]

    def add(self, message: Fields) -> None:
        key = message["level"], message["text"], message["source"]
        earlier = self._rows.pop(key, {"count": 0})
        self._rows[key] = Fields(message, count=earlier["count"] + 1)
        if len(self._rows) > limits.CONSOLE_MESSAGES:
            self._rows.popitem(last=False)
            self.dropped += 1


def message_of(event: str, params: Json) -> Fields:
    """The row for a `consoleAPICalled`, `exceptionThrown` or `entryAdded` event."""
    if event == "entryAdded":
        params = place = params["entry"]
        level, text = params["level"], params["text"]
    elif event == "exceptionThrown":
        place = params["exceptionDetails"]
        level, text = "error", thrown(place)
    else:
        place = next(iter(params.get("stackTrace", {}).get("callFrames", ())), {})
        level, text = params["type"], _format(params["args"])
    source = place.get("url", "")[: limits.URL_CHARS]
    return Fields(
        time=params["timestamp"] / 1000,
        level=_LEVEL_OF.get(level, "log"),
        text=cut(text, limits.CONSOLE_CHARS),
        source=f"{source}:{place['lineNumber'] + 1}" if source and "lineNumber" in place else source,
        count=1,
    )


def message_line(row: Json, origin: str, width: int = 300) -> str:
    source = row["source"].removeprefix(origin) if row["source"].startswith(origin + "/") else row["source"]
    text = masked_line(row["text"].replace(origin + "/", "/"), width)
    where = f" ({masked_line(source, 100)})" if source and source not in text else ""
    return f"{row['level']}: {text}{where}" + (f" x{row['count']}" if row["count"] > 1 else "")


def _format(arguments: list[Json]) -> str:
    texts = [describe(each) for each in arguments]
    if len(texts) < 2 or arguments[0]["type"] != "string":
        return " ".join(texts)
    rest = iter(texts[1:])

    def fill(placeholder: re.Match[str]) -> str:
        text = next(rest, placeholder[0])
        return "" if placeholder[0] == "%c" else text

    return " ".join([re.sub(r"%[sdifoOc]", fill, texts[0]), *rest])
