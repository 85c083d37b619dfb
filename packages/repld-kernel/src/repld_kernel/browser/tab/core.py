"""What every group of a tab's methods builds on."""

from __future__ import annotations

import json
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, TypeVar

from repld_kernel.browser import limits
from repld_kernel.browser.attachment import Attachment
from repld_kernel.browser.page_values import Address, from_json, marked, place
from repld_kernel.browser.worker import Worker

T = TypeVar("T")


class TabCore:
    def __init__(self, parts: Attachment, worker: Worker, close: Callable[[], Coroutine[Any, Any, None]]) -> None:
        self._page, self._recorder, self._pill, self._actor = parts
        self._worker = worker
        self._close = close

    @property
    def id(self) -> str:
        return self._page.id

    @property
    def url(self) -> str:
        return Address(self._page.url)

    @property
    def title(self) -> str:
        """As of the last action, `tree()` or `browser.pages()`."""
        return Address(self._page.title)  # an untitled page goes by its address

    def __repr__(self) -> str:
        page = self._page
        states = {"frame": page.is_frame, "gone": page.ended, "crashed": page.crashed, "pinned": self._pill.pin}
        flags = [flag for flag, on in states.items() if on]
        where = place(page.url, page.title)
        return " ".join(
            ["Tab", page.id, *flags, marked(where + (f" dialog {page.dialog_line}" if page.dialog else ""))]
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TabCore) and other._page is self._page

    def __hash__(self) -> int:
        return hash(self._page)

    async def close(self) -> None:
        await self._run(self._close())

    async def cdp(
        self,
        method: str,
        params: Mapping[str, Any] | None = None,
        /,
        *,
        timeout: float = limits.LOAD_SECONDS,
        **more: Any,
    ) -> Any:
        """Send this tab one command of the DevTools protocol."""
        return from_json(
            json.dumps(await self._run(self._page.session.call(method, timeout, **{**(params or {}), **more})))
        )

    async def _run(self, work: Coroutine[Any, Any, T]) -> T:
        return await self._worker.run(work)
