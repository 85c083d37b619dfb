"""Moving between pages, answering a dialog, and waiting for a page to reach a state."""

from __future__ import annotations

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urljoin

from repld_kernel.browser import globs
from repld_kernel.browser.acting.actor import Actor
from repld_kernel.browser.acting.dom import Dom
from repld_kernel.browser.acting.finding import NotYet, StaleRef, find, keep_trying, nothing_matches
from repld_kernel.browser.acting.receipt import Receipt, followed
from repld_kernel.browser.errors import BrowserError, BrowserTimeout
from repld_kernel.browser.page_values import marked, masked_line

# A download or an empty reply leaves the tab where it was, and an error status is the receipt's to show.
_NOT_FAILURES = (None, "", "net::ERR_ABORTED", "net::ERR_HTTP_RESPONSE_CODE_FAILURE")


def full_address(url: str, base: str = "") -> str:
    if re.match(r"[\w.-]+:\d+(/|$)", url):
        return f"http://{url}"
    if re.match(r"[A-Za-z][\w+.-]*:", url):
        return url
    if url.startswith(("/", "./", "../", "?", "#")) and globs.origin_of(base):
        return urljoin(base, url)
    raise BrowserError(f"{url[:100]!r} is not an address. Start it with https://, or with / for a tab's own site.")


@asynccontextmanager
async def _leaving(actor: Actor, timeout: float) -> AsyncIterator[Receipt]:
    with Dom(actor) as dom:
        async with actor.pill.unguarded(), followed(dom, "", timeout) as aftermath:
            aftermath.expect_navigation()
            yield aftermath.receipt


async def navigate(actor: Actor, url: str, timeout: float) -> Receipt:
    page = actor.page
    address = full_address(url, page.url)
    shown = masked_line(address, 200)
    page.check("Page.navigate")
    async with _leaving(actor, timeout) as receipt:
        try:
            reply = await page.session.call("Page.navigate", timeout, url=address)
        except BrowserTimeout:
            page.session.post("Page.stopLoading")  # or the tab would answer nothing until the server does
            raise BrowserTimeout(f"{shown} did not answer within {timeout:g} s.") from None
        if reply.get("errorText") == "net::ERR_INVALID_AUTH_CREDENTIALS":
            raise BrowserError(f"{shown} asks for a login. Use tab.authenticate(), or browser.open(url, auth=).")
        if reply.get("errorText") not in _NOT_FAILURES:
            raise BrowserError(f"Cannot load {shown}: {reply['errorText']}.")
    return receipt


async def reload(actor: Actor, timeout: float) -> Receipt:
    page = actor.page
    page.check("Page.reload")
    async with _leaving(actor, timeout) as receipt:
        await page.session.call("Page.reload", timeout)
    return receipt


async def travel(actor: Actor, steps: int, timeout: float) -> Receipt:
    """Go back or forward in the tab's history."""
    page = actor.page
    history = await page.session.call("Page.getNavigationHistory")
    place = history["currentIndex"] + steps
    # browser.open() starts a tab on a blank page, which nobody means to go back to.
    if not 0 <= place < len(history["entries"]) or (place == 0 and history["entries"][0]["url"] == "about:blank"):
        raise BrowserError(f"Tab {page.id} has no {'earlier' if steps < 0 else 'later'} page.")
    async with _leaving(actor, timeout) as receipt:
        await page.session.call("Page.navigateToHistoryEntry", timeout, entryId=history["entries"][place]["id"])
    return receipt


async def answer_dialog(actor: Actor, accept: bool, text: str | None, timeout: float) -> Receipt:
    page = actor.page
    page.check("Page.handleJavaScriptDialog")
    dialog = page.dialog
    if dialog is None:
        raise BrowserError(f"Tab {page.id} shows no dialog, or only one from before it was attached.")
    action = f"{'accepted' if accept else 'dismissed'} {page.dialog_line}"
    with Dom(actor) as dom:
        async with followed(dom, action, timeout) as aftermath:
            reply = (dialog["default"] or "") if text is None else text
            await page.dialog_owner.session.call("Page.handleJavaScriptDialog", accept=accept, promptText=reply)
            await page.until(lambda: page.dialog is not dialog, timeout)
    return aftermath.receipt


async def wait_for(actor: Actor, selector: str | None, gone: bool, url: str | None, timeout: float) -> None:
    page = actor.page
    if selector is None and url is None:
        raise BrowserError("wait_for() needs a selector, or url=.")

    async def attempt() -> None:
        if url is not None and not globs.matches(url, page.url):
            raise NotYet(f"The tab is at {marked(masked_line(page.url, 200))}, which is not {url!r}.")
        if selector is None:
            return
        try:
            matches = await find(dom, selector)
        except StaleRef:
            if gone:
                return
            raise
        if gone and matches.total:
            raise NotYet(f"{selector!r} is still visible.")
        if gone and dom.silent:
            raise NotYet(f"A frame does not answer, and {selector!r} may still be in it.")
        if not gone and not matches.total:
            raise NotYet(nothing_matches(selector, matches))

    with Dom(actor) as dom:
        await keep_trying(dom, attempt, timeout)
