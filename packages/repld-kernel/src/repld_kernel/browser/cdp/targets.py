"""The pages and cross-site frames that Chrome has, attached or not."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Container
from contextlib import suppress

from repld_kernel.browser import globs
from repld_kernel.browser.cdp.connection import Json

KINDS = [{"type": "page"}, {"type": "iframe"}]


class Targets:
    def __init__(self) -> None:
        self.known: dict[str, Json] = {}
        """Chrome's `TargetInfo` for each id."""
        self.crashed: set[str] = set()
        self._changed = asyncio.Event()

    def note(self, info: Json) -> None:
        self.known[info["targetId"]] = info
        self._changed.set()

    def revive(self, changed: Json) -> None:
        """Chrome announces a change when a target loads, and also when a debugger comes or goes."""
        if changed["attached"] == self.known[changed["targetId"]]["attached"]:
            self.crashed.discard(changed["targetId"])

    def forget(self, target_id: str) -> None:
        self.known.pop(target_id, None)
        self.crashed.discard(target_id)

    def pages(self) -> list[Json]:
        return [each for each in self.known.values() if is_tab(each)]

    def matching(self, glob: str, attached: Container[str]) -> list[str]:
        """The best first: a tab beats a frame, a match in the site's name one in a path, and then an attached one."""
        found = [
            each
            for each in self.known.values()
            if (is_tab(each) or each["type"] == "iframe") and globs.names(glob, each["targetId"], each["url"])
        ]
        found.sort(
            key=lambda each: (
                not is_tab(each),
                not globs.matches(glob, globs.origin_of(each["url"]) + "/"),
                each["targetId"] not in attached,
            )
        )
        return [each["targetId"] for each in found]

    async def until(self, condition: Callable[[], object], within: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(within):
                while not condition():
                    self._changed.clear()
                    await self._changed.wait()


def is_tab(info: Json) -> bool:
    """A page that Chrome prerenders, or its own DevTools window, is nobody's tab."""
    return info["type"] == "page" and not info.get("subtype") and not info["url"].startswith("devtools:")
