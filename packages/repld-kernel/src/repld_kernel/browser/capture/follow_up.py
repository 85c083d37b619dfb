"""Asks Chrome for what it does not send unasked: a `fetch`'s event stream, and a small body that came from a Blob."""

from __future__ import annotations

import base64
from contextlib import suppress

from repld_kernel.browser import limits
from repld_kernel.browser.capture.messages import EventStream
from repld_kernel.browser.capture.traffic import Request, Traffic
from repld_kernel.browser.cdp.connection import Json, Session
from repld_kernel.browser.errors import BrowserError
from repld_kernel.browser.page import Page

_STREAM_SECONDS = 30 * 24 * 3600


async def follow_events(page: Page, traffic: Traffic, request: Request) -> None:
    early: list[str] | None = []  # chunks that overtake the reply with the start of the stream
    stream = EventStream()

    def take(chunk: bytes) -> None:
        for event, data in stream.feed(chunk):
            traffic.add_message(request, data, event=event)

    def on_event(session: Session, method: str, params: Json) -> None:
        if method == "Network.dataReceived" and params["requestId"] == request.chain.id and "data" in params:
            if early is None:
                take(base64.b64decode(params["data"]))
            else:
                early.append(params["data"])

    with page.listening(on_event), suppress(BrowserError):
        try:
            reply = await request.session.call("Network.streamResourceContent", requestId=request.chain.id)
        except BrowserError:  # it has ended already
            reply = await request.session.call("Network.getResponseBody", requestId=request.chain.id)
            take(base64.b64decode(reply["body"]) if reply["base64Encoded"] else reply["body"].encode(errors="replace"))
            return
        take(b"".join(map(base64.b64decode, [reply["bufferedData"], *(early or ())])))
        early = None
        await page.until(lambda: request.ms is not None or page.ended, _STREAM_SECONDS)


async def read_small_body(request: Request) -> None:
    with suppress(BrowserError, UnicodeError):
        reply = await request.session.call("Network.getRequestPostData", requestId=request.chain.id)
        text = base64.b64decode(reply["postData"]).decode() if reply.get("base64Encoded") else reply["postData"]
        # Chrome leaves a form's files out, and garbles what is not UTF-8.
        if len(text.encode()) == request.sent_size and len(text) <= limits.SENT_BODY_CHARS:
            request.body = text
