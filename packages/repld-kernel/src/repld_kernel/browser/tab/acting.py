"""A tab's methods for reading the page and acting on it."""

from __future__ import annotations

import math
import os
from collections.abc import Coroutine, Sequence
from pathlib import Path
from typing import Any

from repld_kernel.browser import limits, screenshot
from repld_kernel.browser.acting import navigation
from repld_kernel.browser.acting.receipt import Receipt
from repld_kernel.browser.errors import BrowserError
from repld_kernel.browser.gestures import choosing, dragging, keyboard, pointer, scrolling, sending
from repld_kernel.browser.gestures.aiming import Offset, Spot
from repld_kernel.browser.outline import outline
from repld_kernel.browser.page_values import Outline, Screenshot
from repld_kernel.browser.tab.core import TabCore

FilePath = str | os.PathLike[str]

_LONGEST_SIDE = 10_000


class Acting(TabCore):
    async def navigate(self, url: str, *, timeout: float = limits.LOAD_SECONDS) -> Receipt:
        return await self._run(navigation.navigate(self._actor, url, timeout))

    async def reload(self, *, timeout: float = limits.LOAD_SECONDS) -> Receipt:
        return await self._run(navigation.reload(self._actor, timeout))

    async def back(self, *, timeout: float = limits.LOAD_SECONDS) -> Receipt:
        return await self._run(navigation.travel(self._actor, -1, timeout))

    async def forward(self, *, timeout: float = limits.LOAD_SECONDS) -> Receipt:
        return await self._run(navigation.travel(self._actor, 1, timeout))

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
        self,
        selector: str | None = None,
        *,
        find: str | None = None,
        items: int = 25,
        chars: int = 6000,
        timeout: float = limits.CALL_SECONDS,
    ) -> Outline:
        """An outline of the page or of one element, with refs to act on. `find` keeps the lines that hold a text."""
        if find is not None and (not isinstance(find, str) or not find.strip()):
            raise TypeError(f"find= takes some text, not {find!r}.")
        return await self._run(outline(self._actor, selector, find, items, chars, timeout))

    async def click(
        self,
        selector: str | None = None,
        *,
        at: Offset | None = None,
        button: str = "left",
        count: int = 1,
        modifiers: str | Sequence[str] = (),
        timeout: float = limits.ELEMENT_SECONDS,
    ) -> Receipt:
        """`at=(x, y)` counts from the element's top left corner, or with no selector from the viewport's."""
        return await self._act(
            pointer.click(self._actor, _spot(selector, at), button, count, _keys(modifiers), timeout)
        )

    async def hover(
        self,
        selector: str | None = None,
        *,
        at: Offset | None = None,
        modifiers: str | Sequence[str] = (),
        timeout: float = limits.ELEMENT_SECONDS,
    ) -> Receipt:
        return await self._act(pointer.hover(self._actor, _spot(selector, at), _keys(modifiers), timeout))

    async def drag(
        self,
        source: str | None = None,
        target: str | None = None,
        *,
        at: Offset | None = None,
        to: Offset | None = None,
        by: Offset | None = None,
        timeout: float = limits.ELEMENT_SECONDS,
    ) -> Receipt:
        """Drag onto `target`, or `by` some pixels. `at` and `to` are points in the two, as `click` takes them."""
        if (by is None) == (target is None and to is None):
            raise TypeError("drag() needs a target or to=(x, y), or else by=(x, y).")
        goal = _spot(target, to) if by is None else _offset(by)
        return await self._act(dragging.drag(self._actor, _spot(source, at), goal, timeout))

    async def scroll(
        self,
        selector: str | None = None,
        *,
        by: float | Offset | None = None,
        to: str | None = None,
        timeout: float = limits.ELEMENT_SECONDS,
    ) -> Receipt:
        """Scroll the page or a pane: down a screen, `by` pixels, or `to` "top" or "bottom". Else bring into view."""
        if to not in (None, "top", "bottom") or (to and by is not None):
            raise TypeError('scroll() takes by=pixels or by=(x, y), or else to="top" or to="bottom".')
        offset = None if by is None else _offset((0, by) if isinstance(by, int | float) else by)
        return await self._act(scrolling.scroll(self._actor, selector, offset, to, timeout))

    async def viewport(
        self, width: int | None = None, height: int | None = None, *, reset: bool = False
    ) -> tuple[int, int]:
        """The viewport's size in CSS pixels. A size that you give lasts until `reset`, or until the tab is let go."""
        size = None
        if width is not None or height is not None:
            if reset or not (
                isinstance(width, int)
                and isinstance(height, int)
                and 0 < min(width, height) <= max(width, height) <= _LONGEST_SIDE
            ):
                raise TypeError(
                    f"viewport() takes a width and a height from 1 to {_LONGEST_SIDE:,}, or else reset=True."
                )
            size = width, height
        return await self._run(scrolling.viewport(self._actor, size, reset))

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
        return await self._act(keyboard.type_text(self._actor, selector, text, clear, enter, timeout))

    async def key(self, keys: str, selector: str | None = None, *, timeout: float = limits.ELEMENT_SECONDS) -> Receipt:
        """Press a key or a chord, such as "Enter" or "Control+a", where the focus is or in `selector`."""
        return await self._act(keyboard.press(self._actor, keys, selector, timeout))

    async def select_option(
        self, selector: str, option: str | Sequence[str], *, timeout: float = limits.ELEMENT_SECONDS
    ) -> Receipt:
        """Choose in a `<select>`, a listbox or a combobox, by label or by value."""
        options = [str(each) for each in (option if isinstance(option, list | tuple) else [option])]
        return await self._act(choosing.select_option(self._actor, selector, options, timeout))

    async def set_files(
        self, selector: str, files: FilePath | Sequence[FilePath], *, timeout: float = limits.ELEMENT_SECONDS
    ) -> Receipt:
        """Put files in an `<input type=file>`, which may be hidden, or in the chooser that a button opens."""
        paths = [
            Path(each).expanduser().absolute() for each in ([files] if isinstance(files, str | os.PathLike) else files)
        ]
        if missing := [path for path in paths if not path.exists()]:
            raise BrowserError(f"There is no file {missing[0]}.")
        return await self._act(choosing.set_files(self._actor, selector, list(map(str, paths)), timeout))

    async def screenshot(
        self,
        selector: str | None = None,
        *,
        full_page: bool = False,
        masked: bool = True,
        timeout: float = limits.CALL_SECONDS,
    ) -> Screenshot:
        """PNG bytes, which display as a picture. What `tree()` would mask is blacked out."""
        return await self._run(screenshot.take(self._actor, selector, full_page, masked, timeout))

    async def _act(self, action: Coroutine[Any, Any, Receipt]) -> Receipt:
        return await self._run(sending.in_turn(self._actor, action))


def _spot(selector: str | None, at: Offset | None) -> Spot:
    if not isinstance(selector, str) and (selector is not None or at is None):
        raise TypeError(
            f"Give a selector such as 'e12' or 'text=Save', a point as at=(x, y), or both; not {selector!r}."
        )
    return Spot(selector, None if at is None else _offset(at))


def _offset(pair: object) -> Offset:
    match pair:
        case [int() | float() as x, int() | float() as y] if math.isfinite(x + y):
            return x, y
    raise TypeError(f"A point or a distance is two numbers of pixels, (x, y), not {pair!r}.")


def _keys(modifiers: str | Sequence[str]) -> list[str]:
    return modifiers.split("+") if isinstance(modifiers, str) else list(modifiers)
