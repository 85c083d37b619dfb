"""Keeps a background tab drawing, and its new frames and workers in step with us, while we work in it."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from repld_kernel.browser import limits
from repld_kernel.browser.cdp.connection import Json, Session
from repld_kernel.browser.page import SESSION_ADDED, Page


class Waker:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._awake_users = 0
        self._doze: asyncio.TimerHandle | None = None
        page.subscribe(self._on_event)

    @contextmanager
    def awake(self) -> Iterator[None]:
        """A background tab draws nothing and takes no input, so have it behave as though it were in front.

        That lingers, since a blur between two actions would close the menu that the first one opened.
        """
        if self._doze:
            self._doze.cancel()
        elif not self._awake_users:
            self._set_awake(True)
        self._doze = None
        self._awake_users += 1
        try:
            yield
        finally:
            self._awake_users -= 1
            if not self._awake_users:
                self._doze = asyncio.get_running_loop().call_later(limits.AWAKE_SECONDS, self._set_awake, False)

    def _set_awake(self, awake: bool) -> None:
        self._doze = None
        self._page.hold_children(awake)
        for session in self._page.sessions:
            _set_session_awake(session, awake)
        # Chrome slows a tab whose frames nobody looks at to one a second. This looks, and sends us next to nothing.
        if awake:
            self._page.session.post("Page.startScreencast", maxWidth=8, maxHeight=8, everyNthFrame=1_000_000)
        else:
            self._page.session.post("Page.stopScreencast")

    def _on_event(self, session: Session, method: str, params: Json) -> None:
        if method == SESSION_ADDED and (self._awake_users or self._doze):
            _set_session_awake(session, True)


def _set_session_awake(session: Session, awake: bool) -> None:
    session.post("Emulation.setFocusEmulationEnabled", enabled=awake)
