"""Waits for a tab's requests to end."""

from __future__ import annotations

import asyncio

from repld_kernel.browser.capture.traffic import Request, Traffic
from repld_kernel.browser.cdp.connection import Json, Session
from repld_kernel.browser.page import Page
from repld_kernel.browser.page_values import Waited

_LOOK_SECONDS = 0.05


async def wait_for_idle(page: Page, traffic: Traffic, timeout: float, quiet: float) -> Waited:
    """A request is under way until its reply begins, and then for as long as data comes. Streams do not count."""
    clock = asyncio.get_running_loop().time
    began = active = clock()

    def on_event(session: Session, method: str, params: Json) -> None:
        nonlocal active
        if method.startswith("Network.") and (request := traffic.about(params)) and not _is_stream(request):
            active = clock()

    with page.listening(on_event):
        while (now := clock()) - began < timeout:
            page.check()
            if any(map(_awaits_reply, traffic.requests(assets=True))):
                active = now
            elif now - active >= quiet:
                return Waited((now - began) * 1000)
            await asyncio.sleep(_LOOK_SECONDS)
    waited = Waited((now - began) * 1000)
    waited.idle = False
    return waited


def _awaits_reply(request: Request) -> bool:
    # A worker's script has no loader, and we may never be told how it ended.
    return request.ms is None and not request.status and bool(request.loader_id or not request.is_asset)


def _is_stream(request: Request) -> bool:
    return request.type in ("websocket", "eventsource", "media") or request.mime == "text/event-stream"
