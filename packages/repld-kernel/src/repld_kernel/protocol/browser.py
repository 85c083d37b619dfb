"""What a client may ask about the kernel's browser. Secrets in every reply are already masked."""

from typing import TypedDict

from repld_kernel.protocol.wire import Request


class PageView(TypedDict):
    target: str
    """The page's id, which `browser.get` also takes."""
    url: str
    title: str
    attached: bool
    """The kernel holds it as a tab, and so has its console and network."""
    pinned: bool
    dialog: str | None
    """The dialog that it shows, described in one line."""


class BrowserState(TypedDict):
    connected: bool
    address: str | None
    """Such as "127.0.0.1:9222"."""
    pages: list[PageView]
    watches: list[str]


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


class GetBrowser(Request[BrowserState]):
    """Replies at once. It never connects, and never loads the browser's code."""


class ConnectBrowser(Request[BrowserState]):
    """Gives a `browser_connect` event. It can take a minute, since Chrome may ask its user first."""

    port: int | None = None


class DisconnectBrowser(Request[BrowserState]):
    """Gives a `browser_disconnect` event."""


class WatchTabs(Request[BrowserState]):
    """Attaches to the present and future pages that match, connecting if need be. Gives a `browser_watch` event."""

    glob: str
    """A pattern for the address, or one page's id."""


class UnwatchTabs(Request[BrowserState]):
    """Gives a `browser_unwatch` event."""

    glob: str


class GetConsole(Request[list[ConsoleRow]]):
    """An attached tab's latest messages, oldest first."""

    target: str
    limit: int = 100


class GetNetwork(Request[list[NetworkRow]]):
    """An attached tab's latest requests, oldest first."""

    target: str
    limit: int = 100
