"""The parts of one attached tab, and how a page is listed."""

from collections.abc import Container
from typing import NamedTuple

from repld_kernel.browser.acting.actor import Actor
from repld_kernel.browser.capture.recorder import Recorder
from repld_kernel.browser.cdp.connection import Json
from repld_kernel.browser.globs import short_id
from repld_kernel.browser.page import Page
from repld_kernel.browser.page_values import Address, Fields, Listing, place
from repld_kernel.browser.pill import Pill


class Attachment(NamedTuple):
    page: Page
    recorder: Recorder
    pill: Pill
    actor: Actor


def page_row(info: Json, parts: Attachment | None, crashed: Container[str]) -> Fields:
    """A page as `browser.pages()` and the dashboard list it."""
    return Fields(
        target=short_id(info["targetId"]),
        url=Address(info["url"]),
        title=info["title"],
        attached=parts is not None,
        pinned=bool(parts and parts.pill.pin),
        crashed=parts.page.crashed if parts else info["targetId"] in crashed,
        dialog=parts.page.dialog_line if parts else None,
    )


def page_listing(rows: list[Fields], limit: int | None = None) -> Listing:
    rest = len(rows) - len(rows[:limit])
    return Listing(rows[:limit], _page_line, f"browser.pages() has {rest} more." if rest else "")


def _page_line(row: Json) -> str:
    flags = "".join(f" ({flag})" for flag in ("attached", "pinned", "crashed", "dialog") if row[flag])
    return f"{row['target']} {place(row['url'], row['title'])}{flags}"
