"""The object that code holds for a tab. It checks arguments, and hands the work to the worker."""

from __future__ import annotations

import json
import os
from collections.abc import Coroutine, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from repld_kernel.browser import evaluate, globs, limits, scripts
from repld_kernel.browser.acting import actions, navigation, outline, screenshot
from repld_kernel.browser.acting.receipt import Receipt
from repld_kernel.browser.capture.bodies import read_body
from repld_kernel.browser.capture.console import LEVELS, message_line
from repld_kernel.browser.capture.traffic import request_line
from repld_kernel.browser.errors import BrowserError
from repld_kernel.browser.shown.content import Exchange, Listing, Outline, Screenshot, from_json, marked
from repld_kernel.browser.shown.masking import MASK, mask_text
from repld_kernel.records.preview import one_line

if TYPE_CHECKING:
    from repld_kernel.browser.driver import Driver
    from repld_kernel.browser.page import Page
    from repld_kernel.work.gates import Gate

T = TypeVar("T")
FilePath = str | os.PathLike[str]

_ELEMENT = limits.ELEMENT_SECONDS
_LOAD = limits.LOAD_SECONDS


class Tab:
    """An attached tab. `repld help browser` describes it."""

    def __init__(self, driver: Driver, page: Page) -> None:
        self._driver = driver
        self._page = page

    @property
    def id(self) -> str:
        return self._page.id

    @property
    def url(self) -> str:
        return self._page.url

    @property
    def title(self) -> str:
        """As of the last action, `tree()` or `browser.pages()`."""
        return self._page.title

    def __repr__(self) -> str:
        page = self._page
        flags = [flag for flag, on in (("gone", page.ended), ("pinned", page.pill.pin)) if on]
        where = f'{one_line(mask_text(page.url), 100)} "{one_line(mask_text(page.title), 60)}"'
        return " ".join(
            ["Tab", page.id, *flags, marked(where + (f" dialog {page.dialog_line}" if page.dialog else ""))]
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tab) and other._page is self._page

    def __hash__(self) -> int:
        return hash(self._page)

    async def fetch(
        self,
        url: str,
        method: str | None = None,
        body: Any = None,
        headers: Mapping[str, str] | None = None,
        *,
        timeout: float = _LOAD,
    ) -> Exchange:
        """Make a request as the page would, with its login. Gives `status`, `ok`, `headers` and `body`."""
        verb = (method or ("GET" if body is None else "POST")).upper()
        return await self._run(evaluate.fetch(self._page, url, verb, body, headers or {}, timeout))

    async def js(self, code: str, *args: Any, on: str | None = None, timeout: float = _LOAD) -> Any:
        """The value of `code`, which may use `await`. A function is called with `args`, after the element `on`."""
        if on is None:
            return await self._run(evaluate.run_js(self._page, code, args, timeout))
        return await self._run(evaluate.run_js_on(self._page, on, code, args, timeout))

    async def navigate(self, url: str, *, timeout: float = _LOAD) -> Receipt:
        return await self._run(navigation.navigate(self._page, url, timeout))

    async def reload(self, *, timeout: float = _LOAD) -> Receipt:
        return await self._run(navigation.reload(self._page, timeout))

    async def close(self) -> None:
        await self._run(self._driver.close(self._page))

    async def wait_for(
        self, selector: str | None = None, *, gone: bool = False, url: str | None = None, timeout: float = _ELEMENT
    ) -> None:
        """Wait until a match is visible, or with `gone` until none is, and until the address fits the glob `url`."""
        await self._run(navigation.wait_for(self._page, selector, gone, url, timeout))

    async def tree(
        self, selector: str | None = None, *, items: int = 25, chars: int = 6000, timeout: float = limits.CALL_SECONDS
    ) -> Outline:
        """An outline of the page or of one element, with refs to act on. `items` bounds each list."""
        return await self._run(outline.outline(self._page, selector, items, chars, timeout))

    async def click(self, selector: str, *, button: str = "left", count: int = 1, timeout: float = _ELEMENT) -> Receipt:
        return await self._act(actions.click(self._page, selector, button, count, timeout))

    async def hover(self, selector: str, *, timeout: float = _ELEMENT) -> Receipt:
        return await self._act(actions.hover(self._page, selector, timeout))

    async def type_text(
        self, selector: str, text: str, *, clear: bool = True, enter: bool = False, timeout: float = _ELEMENT
    ) -> Receipt:
        """Replace a field's text, or with `clear=False` add to it."""
        if not isinstance(text, str):
            raise TypeError(f"type_text() types text, not {type(text).__name__}.")
        return await self._act(actions.type_text(self._page, selector, text, clear, enter, timeout))

    async def key(self, keys: str, selector: str | None = None, *, timeout: float = _ELEMENT) -> Receipt:
        """Press a key or a chord, such as "Enter" or "Control+a", where the focus is or in `selector`."""
        return await self._act(actions.press(self._page, keys, selector, timeout))

    async def select_option(self, selector: str, option: str | Sequence[str], *, timeout: float = _ELEMENT) -> Receipt:
        """Choose in a `<select>`, by label or by value."""
        options = [str(each) for each in (option if isinstance(option, list | tuple) else [option])]
        return await self._act(actions.select_option(self._page, selector, options, timeout))

    async def set_files(
        self, selector: str, files: FilePath | Sequence[FilePath], *, timeout: float = _ELEMENT
    ) -> Receipt:
        """Put files in an `<input type=file>`, which may be hidden."""
        paths = [
            Path(each).expanduser().absolute() for each in ([files] if isinstance(files, str | os.PathLike) else files)
        ]
        if missing := [path for path in paths if not path.exists()]:
            raise BrowserError(f"There is no file {missing[0]}.")
        return await self._act(actions.set_files(self._page, selector, list(map(str, paths)), timeout))

    async def screenshot(
        self, selector: str | None = None, *, full_page: bool = False, timeout: float = limits.CALL_SECONDS
    ) -> Screenshot:
        """PNG bytes, which display as a picture."""
        return await self._run(screenshot.take(self._page, selector, full_page, timeout))

    async def dialog(self, accept: bool, text: str | None = None) -> Receipt:
        """Answer the open alert, confirm or prompt."""
        if not isinstance(accept, bool):
            raise TypeError(f"dialog() takes True to accept or False to dismiss, not {accept!r}.")
        return await self._run(navigation.answer_dialog(self._page, accept, text, _ELEMENT))

    def network(self, url: str = "", *, method: str | None = None, assets: bool = False, limit: int = 30) -> Listing:
        """The latest requests whose address holds `url`, where `*` is a wildcard."""
        found = [
            each
            for each in self._page.traffic.requests(assets=assets)
            if (not url or globs.holds(url, each.url)) and (method or each.method).upper() == each.method
        ]
        origin = globs.origin_of(self.url)
        rows = [each.row() for each in found[max(len(found) - limit, 0) :]]
        note = (
            _left_out(len(found), limit) if self._page.traffic.last_id else "Capture began when this tab was attached."
        )
        return Listing(rows, lambda row: request_line(row, origin), note)

    def request(self, id: int) -> Exchange:
        """A request of `network()`, with its headers both ways and the body that it sent."""
        return self._page.traffic.find(id).details()

    async def body(self, id: int, *, sent: bool = False, timeout: float = _ELEMENT) -> Any:
        """The body of a request's reply, or with `sent` its own, as `fetch` would give it."""
        return await self._run(read_body(self._page, self._page.traffic.find(id), sent=sent, timeout=timeout))

    def console(self, level: str = "debug", *, limit: int = 30) -> Listing:
        """The latest messages at `level` or above."""
        if level not in LEVELS:
            raise BrowserError(f"level must be one of {', '.join(LEVELS)}, not {level!r}.")
        found = [row for row in self._page.console.rows() if row["level"] in LEVELS[LEVELS.index(level) :]]
        origin = globs.origin_of(self.url)
        rows = found[max(len(found) - limit, 0) :]
        return Listing(rows, lambda row: message_line(row, origin), _left_out(len(found), limit))

    async def cookies(self) -> Listing:
        """The cookies that this page's requests carry, HttpOnly ones included."""
        cookies = (await self.cdp("Network.getCookies"))["cookies"]
        return Listing(cookies, lambda cookie: f"{cookie['name']}={MASK} {cookie['domain']}{cookie['path']}")

    async def controls(self) -> Any:
        """What the page's `window.controls` offers."""
        return await self.js(scripts.source("controls.js"), "describeAll")

    async def invoke(self, control: str, action: str, args: Any = None, *, timeout: float = _LOAD) -> Any:
        sent = {} if args is None else args
        return await self.js(scripts.source("controls.js"), "invoke", control, action, sent, timeout=timeout)

    async def cdp(
        self, method: str, params: Mapping[str, Any] | None = None, /, *, timeout: float = _LOAD, **more: Any
    ) -> Any:
        """Send this tab one command of the DevTools protocol."""
        return from_json(
            json.dumps(await self._run(self._page.session.call(method, timeout, **{**(params or {}), **more})))
        )

    async def pin(self, reason: str = "", guard_unload: bool = True) -> None:
        """Show the pill, where `confirm` and `choose` with `tab=` can be answered."""
        await self._run(self._page.pill.show(str(reason), bool(guard_unload)))

    async def unpin(self) -> None:
        await self._run(self._page.pill.hide())

    def offer_gate(self, gate: Gate) -> bool:
        """For the kernel, when a gate names this tab."""
        return self._page.pill.offer_gate(gate)

    async def _act(self, action: Coroutine[Any, Any, Receipt]) -> Receipt:
        return await self._run(actions.in_turn(self._page, action))

    async def _run(self, work: Coroutine[Any, Any, T]) -> T:
        return await self._driver.worker.run(work)


def _left_out(total: int, limit: int) -> str:
    return f"The last {limit} of {total}; pass limit= for more." if total > limit else ""
