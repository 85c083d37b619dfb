"""Numbers every change, and keeps a panel fresh only while some page shows it."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

from repld_kernel.errors import KernelGone, NoKernel, RepldError

Content = Mapping[str, Any]

POLL_SECONDS = 10.0
_LEAST_GAP_SECONDS = 0.2


async def wait_at_most(seconds: float, event: asyncio.Event) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


class Revisions:
    def __init__(self) -> None:
        self.latest = 0
        self.changed = asyncio.Event()
        """Set at the next change, and then replaced."""

    def next(self) -> int:
        self.latest += 1
        self.changed.set()
        self.changed = asyncio.Event()
        return self.latest


class Panel:
    """Something that has to be asked for. If asking fails, the last answer stays, beside the `error`."""

    def __init__(self, revisions: Revisions, load: Callable[[], Awaitable[Content]], period: float) -> None:
        self.content: Content = {}
        self.revision = 0
        self._revisions = revisions
        self._load = load
        self._period = period
        self._stale = asyncio.Event()
        self._wanted_until = 0.0
        self._refresher: asyncio.Task[None] | None = None

    @property
    def idle(self) -> bool:
        return self._refresher is None or self._refresher.done()

    def want(self) -> None:
        """A page shows it, and will say so again with its next poll."""
        self._wanted_until = time.monotonic() + POLL_SECONDS + 1
        if self.idle:
            self._refresher = asyncio.create_task(self._keep_fresh())

    def outdate(self) -> None:
        self._stale.set()

    async def _keep_fresh(self) -> None:
        while time.monotonic() < self._wanted_until:
            self._stale.clear()
            try:
                content = await self._load()
            except (NoKernel, KernelGone):
                content = {}
            except (RepldError, OSError) as error:
                content = {**self.content, "error": str(error)}
            if content != self.content or not self.revision:
                self.content, self.revision = content, self._revisions.next()
            await asyncio.sleep(_LEAST_GAP_SECONDS)
            await wait_at_most(self._period, self._stale)
