"""What a client may ask about the kernel's browser. Secrets in every reply are already masked."""

from typing import Generic, Literal, TypedDict, TypeVar

from repld_kernel.protocol.wire import Request

Status = Literal["connected", "unresponsive", "lost", "disconnected"]
Row = TypeVar("Row")

SEARCHED = ("level", "text", "source", "method", "url", "type", "status", "mime", "error")
"""The fields of a row that a filter looks in. A request with an error, or a status from 400, also holds "failed"."""


class PageView(TypedDict):
    target: str
    """The page's id, which `browser.get` also takes."""
    url: str
    title: str
    attached: bool
    """The kernel holds it as a tab, and so has its console and network."""
    pinned: bool
    crashed: bool
    dialog: str | None
    """The dialog that it shows, described in one line."""


class BrowserState(TypedDict):
    connected: bool
    status: Status
    """An unresponsive Chrome is suspended or hung, and `pages` is as it last was. A lost one went away by itself."""
    address: str | None
    """Such as "127.0.0.1:9222". A lost browser's stays."""
    pages: list[PageView]
    watches: list[str]
    watch_labels: dict[str, str]
    """What to call each watch: its glob, or for a page's id that page's address and title."""


class ConsoleRow(TypedDict):
    time: float
    level: str
    """debug, log, info, warning or error."""
    text: str
    source: str
    """A script's address and line, or nothing."""
    count: int


class NetworkRow(TypedDict):
    id: int
    time: float
    method: str
    url: str
    type: str
    """Chrome's name for the resource, in lower case: document, fetch, xhr, script, image and so on."""
    status: int | None
    mime: str
    size: int | None
    ms: int | None
    """None while it is in flight."""
    error: str | None
    messages: int
    """How many WebSocket messages or server-sent events it has carried."""


class TabLog(TypedDict, Generic[Row]):
    rows: list[Row]
    """The latest that match, oldest first."""
    left_out: int
    """Older rows that match too, and are past the limit."""
    held: int
    """All the rows that were searched."""
    dropped: int
    """Rows that the kernel no longer holds."""


class GetBrowser(Request[BrowserState]):
    """Replies within 2 s, whatever Chrome does. It never connects, and never loads the browser's code."""


class ConnectBrowser(Request[BrowserState]):
    """Gives a `browser_connect` event. It can take a minute, since Chrome may ask its user first."""

    port: int | None = None


class DisconnectBrowser(Request[BrowserState]):
    """Gives a `browser_disconnect` event."""


class WatchTabs(Request[BrowserState]):
    """Attaches to present and future matches, and gives `browser_watch`, after `browser_connect` if it connects."""

    glob: str
    """A pattern for the address, or one page's id."""


class UnwatchTabs(Request[BrowserState]):
    """Gives a `browser_unwatch` event."""

    glob: str


class GetConsole(Request[TabLog[ConsoleRow]]):
    """An attached tab's latest messages that hold every word of `filter`, in any case."""

    target: str
    limit: int = 100
    filter: str = ""


class GetNetwork(Request[TabLog[NetworkRow]]):
    """An attached tab's latest requests that hold every word of `filter`, in any case."""

    target: str
    limit: int = 100
    filter: str = ""
