"""Turns what happens in the browser into the kernel's events."""

from __future__ import annotations

import asyncio
import json
import re
from dataclasses import dataclass

from repld_kernel.browser.capture.console import message_line
from repld_kernel.browser.cdp.connection import Json
from repld_kernel.browser.globs import origin_of
from repld_kernel.browser.page import Page
from repld_kernel.browser.page_values import marked, place
from repld_kernel.handle import Kernel
from repld_kernel.masking import mask
from repld_kernel.records.preview import one_line

_FIRST_QUIET_SECONDS = 2.0
_LONGEST_QUIET_SECONDS = 600.0
_ERRORS_AT_ONCE = 10
_OTHERS = ""


@dataclass
class _Repeats:
    latest: Json
    count: int = 0


class Reporter:
    """An error is pushed at once. Its repeats follow as a count, at ever longer intervals while they last."""

    def __init__(self, kernel: Kernel) -> None:
        self.suppressed: list[str] = []
        self._kernel = kernel
        self._repeats: dict[Page, dict[str, _Repeats]] = {}

    def emit(self, kind: str, content: str, **meta: str) -> None:
        self._kernel.emit(kind, content, meta)

    def bug(self, details: str) -> None:
        self._kernel.report_bug(details)

    def is_suppressed(self, message: Json) -> bool:
        return any(text in message["text"] or text in message["source"] for text in self.suppressed)

    def console_error(self, page: Page, message: Json) -> None:
        repeats = self._repeats.setdefault(page, {})
        # Errors that differ only in a number, such as an id or a time, are one error.
        key = "error " + re.sub(r"\d+", "0", message["text"])
        if key not in repeats and len(repeats) >= _ERRORS_AT_ONCE:
            key = _OTHERS
        if key not in repeats:
            repeats[key] = _Repeats(message)
            self._count_later(page, key, _FIRST_QUIET_SECONDS)
            if key != _OTHERS:
                self._push_error(page, "Console error", message)
                return
        repeats[key].latest = message
        repeats[key].count += 1

    def control_used(self, page: Page, payload: str) -> None:
        try:
            report = mask(json.loads(payload))
        except (ValueError, RecursionError):
            return
        if not isinstance(report, dict):
            return
        meta = {name: one_line(str(report.get(name, "")), 80) for name in ("control", "action")}
        facts = [f"{meta['control']}.{meta['action']}"] + [
            f"{name}: {one_line(json.dumps(report[name], ensure_ascii=False), 300)}"
            for name in ("summary", "args", "returned", "stateBefore", "stateAfter")
            if report.get(name) is not None
        ]
        content = f"A control acted in tab {page.name}:\n" + marked("\n".join(facts))
        self.emit("controls", content, target=page.id, **meta)

    def _count_later(self, page: Page, key: str, seconds: float) -> None:
        asyncio.get_running_loop().call_later(seconds, self._push_count, page, key, seconds)

    def _push_count(self, page: Page, key: str, seconds: float) -> None:
        repeats = self._repeats[page][key]
        if not repeats.count or self.is_suppressed(repeats.latest):
            del self._repeats[page][key]
            if not self._repeats[page]:
                del self._repeats[page]
            return
        what = "other console errors, the last one" if key == _OTHERS else "more of this console error"
        self._push_error(page, f"{repeats.count} {what}", repeats.latest)
        repeats.count = 0
        self._count_later(page, key, min(seconds * 4, _LONGEST_QUIET_SECONDS))

    def _push_error(self, page: Page, what: str, message: Json) -> None:
        details = f"{place(page.url, page.title)}\n{message_line(message, origin_of(page.url), 600)}"
        self.emit("console_error", f"{what} in tab {page.id}:\n{marked(details)}", target=page.id)
