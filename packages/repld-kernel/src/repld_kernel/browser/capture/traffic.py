"""A tab's latest requests, put together from the Network domain's events. Each redirect hop is one."""

from __future__ import annotations

import base64
import itertools
import threading
import time
from collections import OrderedDict
from dataclasses import dataclass, field
from typing import Any

from repld_kernel.browser import limits
from repld_kernel.browser.capture.messages import Messages
from repld_kernel.browser.cdp.connection import Json, Session
from repld_kernel.browser.errors import BrowserError
from repld_kernel.browser.page_values import Address, Exchange, Fields, cut, from_body, masked_line
from repld_kernel.records.preview import one_line

_ASSETS = {"script", "stylesheet", "image", "font", "media", "manifest", "texttrack", "preflight", "prefetch", "other"}


@dataclass(eq=False, slots=True)
class Chain:
    """The hops that share one of Chrome's request ids.

    The headers as they crossed the wire, cookies included, come in events of their own, in order but at any time.
    """

    id: str
    hops: list[Request] = field(default_factory=list)
    sent: list[Json] = field(default_factory=list)
    received: list[Json] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Request:
    id: int
    chain: Chain
    session: Session
    method: str
    url: str
    type: str
    frame_id: str = ""
    loader_id: str = ""
    time: float = field(default_factory=time.time)
    began: float | None = None
    """By Chrome's clock."""
    headers: Json = field(default_factory=dict)
    has_body: bool = False
    body: str | None = None
    body_read: threading.Event | None = None
    """Present once Chrome has been asked for the body, and set when it has answered."""
    status: int | None = None
    mime: str = ""
    response_headers: Json = field(default_factory=dict)
    crossed_wire: bool = True
    size: int | None = None
    ms: int | None = None
    error: str | None = None
    messages: int = 0

    @property
    def is_asset(self) -> bool:
        return self.type in _ASSETS

    @property
    def sent_size(self) -> int | None:
        length = self._on_wire(self.chain.sent, self.headers).get("content-length", "")
        return int(length) if length.isdecimal() else None

    @property
    def lacks_small_body(self) -> bool:
        return (
            self.has_body
            and self.body is None
            and not self.body_read
            and 0 < (self.sent_size or 0) <= limits.SENT_BODY_CHARS
        )

    def row(self) -> Fields:
        names = ("id", "time", "method", "url", "type", "status", "mime", "size", "ms", "error", "messages")
        return Fields({name: getattr(self, name) for name in names})

    def details(self) -> Exchange:
        sent = self._on_wire(self.chain.sent, self.headers)
        return Exchange(
            self.row(),
            request_headers=sent,
            request_body=self._shown_body(sent.get("content-type", "")),
            response_headers=self._on_wire(self.chain.received, self.response_headers),
        )

    def respond(self, response: Json, crossed_wire: bool) -> None:
        self.status, self.mime = response["status"], response.get("mimeType", "")
        self.response_headers, self.crossed_wire = response["headers"], crossed_wire

    def finish(self, timestamp: float | None = None) -> None:
        if self.ms is None:
            seconds = timestamp - self.began if timestamp and self.began else time.time() - self.time
            self.ms = max(round(seconds * 1000), 0)

    def abandon(self, why: str) -> None:
        self.error = None if self.status else f"outcome unknown: {why}"
        self.finish()

    def _on_wire(self, by_hop: list[Json], declared: Json) -> Fields:
        place = sum(hop.crossed_wire for hop in self.chain.hops if hop.id < self.id)
        headers = by_hop[place] if self.crossed_wire and place < len(by_hop) else declared
        return Fields({name.lower(): value for name, value in headers.items() if not name.startswith(":")})

    def _shown_body(self, content_type: str) -> Any:
        if self.body is None:
            size = "not captured" if self.sent_size is None else f"{self.sent_size:,} bytes"
            return f"({size}; see tab.body({self.id}, sent=True))" if self.has_body else None
        body = from_body(self.body, content_type)
        return str(body) if isinstance(body, str) else body


class Traffic:
    """Assets have a store of their own, so that a page of a thousand modules pushes out no API call."""

    def __init__(self) -> None:
        self.last_id = 0
        self.dropped = 0
        """How many requests other than assets are no longer kept."""
        self.messages = Messages()
        self._calls: OrderedDict[int, Request] = OrderedDict()
        self._assets: OrderedDict[int, Request] = OrderedDict()
        self._chains: OrderedDict[str, Chain] = OrderedDict()

    def requests(self, *, assets: bool) -> list[Request]:
        calls = list(self._calls.values())
        return sorted(calls + list(self._assets.values()), key=lambda each: each.id) if assets else calls

    def calls_after(self, last_id: int) -> list[Request]:
        return list(itertools.takewhile(lambda each: each.id > last_id, reversed(self._calls.values())))[::-1]

    def find(self, request_id: int) -> Request:
        request = self._calls.get(request_id) or self._assets.get(request_id)
        if request is None:
            raise BrowserError(f"This tab has no request {request_id!r}, or no longer. tab.network() lists them.")
        return request

    def on_event(self, session: Session, event: str, params: Json) -> None:
        if event == "requestWillBeSent":
            self._begin(session, params)
        elif event == "webSocketCreated":
            self._add(session, self._chain(params), "GET", params["url"], "websocket")
        elif event == "requestWillBeSentExtraInfo":
            self._chain(params).sent.append(params["headers"])
        elif event == "responseReceivedExtraInfo":
            self._chain(params).received.append(params["headers"])
        elif event in ("webSocketFrameSent", "webSocketFrameReceived"):
            frame = params["response"]
            data = frame["payloadData"] if frame["opcode"] == 1 else base64.b64decode(frame["payloadData"])
            self.add_message(self._stream(session, params, "websocket"), data, sent=event.endswith("Sent"))
        elif event == "eventSourceMessageReceived":
            self.add_message(self._stream(session, params, "eventsource"), params["data"], event=params["eventName"])
        elif request := self.about(params):
            _update(request, session, event, params)

    def about(self, params: Json) -> Request | None:
        """The request that an event concerns."""
        chain = self._chains.get(params.get("requestId", ""))
        return chain.hops[-1] if chain and chain.hops else None

    def add_message(self, request: Request, data: str | bytes, *, sent: bool = False, event: str = "") -> None:
        request.messages += 1
        self.messages.add(request.id, data, sent=sent, event=event)

    def leave_document(self, frame_id: str | None, successor: str = "") -> None:
        """Chrome says no more of the requests of a document that has gone. No frame means every frame."""
        for request in self.requests(assets=True):
            if request.ms is None and frame_id in (None, request.frame_id) and request.loader_id != successor:
                request.abandon("the page moved on")

    def leave_worker(self, session_id: str) -> None:
        for request in self.requests(assets=True):
            if request.ms is None and not request.loader_id and request.session.id == session_id:
                request.abandon("its worker ended")

    def _begin(self, session: Session, params: Json) -> None:
        sent = params["request"]
        if sent["url"].startswith(("data:", "blob:", "chrome-extension:")):
            return
        chain = self._chain(params)
        if (redirect := params.get("redirectResponse")) and chain.hops:
            chain.hops[-1].respond(redirect, params.get("redirectHasExtraInfo", True))
            chain.hops[-1].finish(params["timestamp"])
        request = self._add(session, chain, sent["method"], sent["url"], params.get("type", "other").lower())
        request.frame_id, request.loader_id = params.get("frameId", ""), params["loaderId"]
        request.began, request.headers = params["timestamp"], sent["headers"]
        request.has_body = sent.get("hasPostData", False)
        if 0 < len(body := sent.get("postData", "")) <= limits.SENT_BODY_CHARS and _is_whole_text(sent):
            request.body = body

    def _stream(self, session: Session, params: Json, kind: str) -> Request:
        """Chrome also tells of the messages of a stream whose start we did not see."""
        chain = self._chain(params)
        if not chain.hops:
            self._add(session, chain, "GET", "(opened earlier; reload to see where)", kind).finish()
        return chain.hops[-1]

    def _add(self, session: Session, chain: Chain, method: str, url: str, kind: str) -> Request:
        self.last_id += 1
        request = Request(self.last_id, chain, session, method, Address(cut(url, limits.URL_CHARS)), kind)
        chain.hops.append(request)
        store, room = (self._assets, limits.ASSET_REQUESTS) if request.is_asset else (self._calls, limits.API_REQUESTS)
        store[request.id] = request
        if len(store) > room:
            self.dropped += not request.is_asset
            self._chains.pop(store.popitem(last=False)[1].chain.id, None)
        return request

    def _chain(self, params: Json) -> Chain:
        chain = self._chains.setdefault(params["requestId"], Chain(params["requestId"]))
        if len(self._chains) > 2 * (limits.API_REQUESTS + limits.ASSET_REQUESTS):
            self._chains.popitem(last=False)  # headers whose request was never announced
        return chain


def _is_whole_text(sent: Json) -> bool:
    """Chrome leaves files out of `postData`, and garbles what is not UTF-8."""
    return str(sent["postData"]).encode(errors="replace") == b"".join(
        base64.b64decode(entry["bytes"]) if "bytes" in entry else b"\xff" for entry in sent.get("postDataEntries", ())
    )


def _update(request: Request, session: Session, event: str, params: Json) -> None:
    if event == "responseReceived":
        request.respond(params["response"], params.get("hasExtraInfo", True))
    elif event == "loadingFinished":
        request.session, request.size, request.error = session, int(params["encodedDataLength"]), None
        request.finish(params["timestamp"])
    elif event == "loadingFailed":
        # Chrome also calls it aborted when a reply has no body, or the page does not want it.
        if not (request.status and params.get("canceled")):
            cause = params.get("corsErrorStatus", {}).get("corsError") or params.get("blockedReason")
            request.error = f"{params['errorText']} {cause or ''}".strip()
        request.finish(params["timestamp"])
    elif event == "webSocketWillSendHandshakeRequest":
        request.headers = params["request"]["headers"]
    elif event == "webSocketHandshakeResponseReceived":
        request.headers = params["response"].get("requestHeaders", request.headers)
        request.respond(params["response"], False)
        request.finish()
    elif event == "webSocketClosed":
        request.finish()
    elif event == "webSocketFrameError":
        request.error = params["errorMessage"]
        request.finish()


def request_line(row: Json, origin: str) -> str:
    """A row in one line. An address on the tab's own `origin` is shown as a path."""
    url = row["url"].removeprefix(origin) if row["url"].startswith(origin + "/") else row["url"]
    outcome = [row["status"], row["error"]] if row["status"] or row["error"] else ["pending"]
    if row["messages"]:
        outcome = [row["status"], row["error"], f"{row['messages']:,} in tab.messages({row['id']})"]
    size = row["size"] and (f"{row['size']}B" if row["size"] < 1000 else f"{row['size'] / 1000:,.0f}kB")
    facts = [*outcome, row["mime"].rpartition("/")[2], size, row["ms"] and f"{row['ms']}ms"]
    shown = " ".join(str(fact) for fact in facts if fact)
    return f"{row['id']} {row['method']} {masked_line(url, 140)} -> {one_line(shown, 120)}"
