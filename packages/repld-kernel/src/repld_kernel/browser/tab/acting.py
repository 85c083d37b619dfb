"""A tab's methods for reading the page and acting on it."""

from __future__ import annotations

import os
from collections.abc import Coroutine, Sequence
from pathlib import Path
from typing import Any

from repld_kernel.browser import limits
from repld_kernel.browser.acting import actions, navigation, outline, screenshot
from repld_kernel.browser.acting.receipt import Receipt
from repld_kernel.browser.errors import BrowserError
from repld_kernel.browser.page_values import Outline, Screenshot
from repld_kernel.browser.tab.core import TabCore

FilePath = str | os.PathLike[str]


class Acting(TabCore):
    async def navigate(self, url: str, *, timeout: float = limits.LOAD_SECONDS) -> Receipt:
        return await self._run(navigation.navigate(self._actor, url, timeout))

    async def reload(self, *, timeout: float = limits.LOAD_SECONDS) -> Receipt:
        return await self._run(navigation.reload(self._actor, timeout))

    async def wait_for(
        self,
        selector: str | None = None,
        *,
        gone: bool = False,
        url: str | None = None,
        timeout: float = limits.ELEMENT_SECONDS,
    ) -> None:
        """Wait until a match is visible, or with `gone` until none is, and until the address fits the glob `url`."""
        await self._run(navigation.wait_for(self._actor, selector, gone, url, timeout))

    async def tree(
        self, selector: str | None = None, *, items: int = 25, chars: int = 6000, timeout: float = limits.CALL_SECONDS
    ) -> Outline:
        """An outline of the page or of one element, with refs to act on. `items` bounds each list."""
        return await self._run(outline.outline(self._actor, selector, items, chars, timeout))

    async def click(
        self, selector: str, *, button: str = "left", count: int = 1, timeout: float = limits.ELEMENT_SECONDS
    ) -> Receipt:
        return await self._act(actions.click(self._actor, selector, button, count, timeout))

    async def hover(self, selector: str, *, timeout: float = limits.ELEMENT_SECONDS) -> Receipt:
        return await self._act(actions.hover(self._actor, selector, timeout))

    async def type_text(
        self,
        selector: str,
        text: str,
        *,
        clear: bool = True,
        enter: bool = False,
        timeout: float = limits.ELEMENT_SECONDS,
    ) -> Receipt:
        """Replace a field's text, or with `clear=False` add to it."""
        if not isinstance(text, str):
            raise TypeError(f"type_text() types text, not {type(text).__name__}.")
        return await self._act(actions.type_text(self._actor, selector, text, clear, enter, timeout))

    async def key(self, keys: str, selector: str | None = None, *, timeout: float = limits.ELEMENT_SECONDS) -> Receipt:
        """Press a key or a chord, such as "Enter" or "Control+a", where the focus is or in `selector`."""
        return await self._act(actions.press(self._actor, keys, selector, timeout))

    async def select_option(
        self, selector: str, option: str | Sequence[str], *, timeout: float = limits.ELEMENT_SECONDS
    ) -> Receipt:
        """Choose in a `<select>`, by label or by value."""
        options = [str(each) for each in (option if isinstance(option, list | tuple) else [option])]
        return await self._act(actions.select_option(self._actor, selector, options, timeout))

    async def set_files(
        self, selector: str, files: FilePath | Sequence[FilePath], *, timeout: float = limits.ELEMENT_SECONDS
    ) -> Receipt:
        """Put files in an `<input type=file>`, which may be hidden."""
        paths = [
            Path(each).expanduser().absolute() for each in ([files] if isinstance(files, str | os.PathLike) else files)
        ]
        if missing := [path for path in paths if not path.exists()]:
            raise BrowserError(f"There is no file {missing[0]}.")
        return await self._act(actions.set_files(self._actor, selector, list(map(str, paths)), timeout))

    async def screenshot(
        self, selector: str | None = None, *, full_page: bool = False, timeout: float = limits.CALL_SECONDS
    ) -> Screenshot:
        """PNG bytes, which display as a picture."""
        return await self._run(screenshot.take(self._actor, selector, full_page, timeout))

    async def _act(self, action: Coroutine[Any, Any, Receipt]) -> Receipt:
        return await self._run(actions.in_turn(self._actor, action))
