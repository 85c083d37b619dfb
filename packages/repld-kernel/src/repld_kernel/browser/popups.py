"""A popup may share its opener's process. A dialog in either then freezes both, and Chrome tells only the one."""

from __future__ import annotations

from contextlib import suppress

from repld_kernel.browser.cdp.connection import Json, Session
from repld_kernel.browser.errors import BrowserError, BrowserTimeout
from repld_kernel.browser.page import ENDED, Page
from repld_kernel.browser.worker import Worker

_FROZEN_SECONDS = 0.5


def relate(opener: Page, popup: Page, worker: Worker) -> None:
    popup.opener = opener
    opener.popups = [each for each in opener.popups if not each.ended] + [popup]
    _pass_on_dialogs(opener, popup, worker)
    _pass_on_dialogs(popup, opener, worker)


def _pass_on_dialogs(source: Page, other: Page, worker: Worker) -> None:
    def on_event(session: Session, method: str, params: Json) -> None:
        if method == "Page.javascriptDialogOpening" and not other.ended:
            worker.start(_share_if_frozen(source, other))
        elif method in ("Page.javascriptDialogClosed", ENDED) and other.dialog_owner is source:
            other.set_dialog(None, other)
            other.tell(other.session, "Page.javascriptDialogClosed", {})

    source.subscribe(on_event)


async def _share_if_frozen(source: Page, other: Page) -> None:
    with suppress(BrowserError):
        try:
            await other.session.call("Page.getFrameTree", _FROZEN_SECONDS)
        except BrowserTimeout:
            if source.dialog and not source.ended:
                other.set_dialog(source.dialog, source)
                other.tell(other.session, "repld.dialogShared", {})
