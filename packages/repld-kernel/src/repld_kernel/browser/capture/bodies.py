"""Reads a captured request's bodies back from Chrome, which keeps them."""

from __future__ import annotations

import base64
from typing import Any

from repld_kernel.browser.capture.traffic import Request
from repld_kernel.browser.errors import BrowserError, Refused
from repld_kernel.browser.page import Page
from repld_kernel.browser.page_values import cut, from_body, marked
from repld_kernel.masking import mask_text


async def read_body(page: Page, request: Request, *, sent: bool, timeout: float) -> Any:
    if sent and (request.body is not None or not request.has_body):
        return request.body and from_body(request.body, _content_type(request, "request_headers"))
    if request is not request.chain.hops[-1]:
        raise BrowserError(f"Request {request.id} was redirected, and Chrome keeps the bodies of the last hop only.")
    if not sent and (request.status in (204, 205) or request.method == "HEAD"):
        return None
    if not sent and not await page.until(lambda: request.ms is not None or page.ended, timeout):
        raise BrowserError(f"Request {request.id} has not ended: it is slow or a stream, or the page never read it.")
    method, key = ("Network.getRequestPostData", "postData") if sent else ("Network.getResponseBody", "body")
    try:
        reply = await request.session.call(method, requestId=request.chain.id)
    except Refused:
        page.check()
        why = request.error or "it is too large or too old, held a file, or never was there"
        advice = "" if sent else " tab.fetch() can ask again."
        raise BrowserError(f"Chrome has no body for request {request.id}: {why}.{advice}") from None
    data = base64.b64decode(reply[key]) if reply.get("base64Encoded") else reply[key]
    if sent and len(data if isinstance(data, bytes) else data.encode(errors="replace")) < (request.sent_size or 0):
        rest = marked(cut(mask_text(data if isinstance(data, str) else data.decode(errors="replace")), 2000))
        raise BrowserError(f"Chrome keeps the body of request {request.id} without its files. The rest is: {rest}")
    return from_body(data, _content_type(request, "request_headers" if sent else "response_headers") or request.mime)


def _content_type(request: Request, side: str) -> str:
    return str(request.details()[side].get("content-type", ""))
