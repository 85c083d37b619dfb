"""A tab's methods that run code in the page."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from repld_kernel.browser import evaluate, limits, scripts
from repld_kernel.browser.page_values import Exchange
from repld_kernel.browser.tab.core import TabCore


class Scripting(TabCore):
    async def fetch(
        self,
        url: str,
        method: str | None = None,
        body: Any = None,
        headers: Mapping[str, str] | None = None,
        *,
        timeout: float = limits.LOAD_SECONDS,
    ) -> Exchange:
        """Make a request as the page would, with its login. Gives `status`, `ok`, `headers` and `body`."""
        verb = (method or ("GET" if body is None else "POST")).upper()
        return await self._run(evaluate.fetch(self._actor, url, verb, body, headers or {}, timeout))

    async def js(
        self,
        code: str,
        *args: Any,
        on: str | None = None,
        await_promise: bool = True,
        timeout: float = limits.LOAD_SECONDS,
    ) -> Any:
        """The value of `code`, which may use `await`. A function is called with `args`, after the element `on`.

        Without `await_promise`, a promise is left running and gives None.
        """
        if on is None:
            return await self._run(evaluate.run_js(self._page, code, args, await_promise, timeout))
        return await self._run(evaluate.run_js_on(self._actor, on, code, args, await_promise, timeout))

    async def controls(self) -> Any:
        """What the page's `window.controls` offers."""
        return await self.js(scripts.source("controls.js"), "describeAll")

    async def invoke(self, control: str, action: str, args: Any = None, *, timeout: float = limits.LOAD_SECONDS) -> Any:
        sent = {} if args is None else args
        return await self.js(scripts.source("controls.js"), "invoke", control, action, sent, timeout=timeout)
