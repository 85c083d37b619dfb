"""Listens on loopback, hands the link to the user, and runs until it is interrupted."""

from __future__ import annotations

import os
import secrets
import signal
import socket
import sys
import threading
import webbrowser
from pathlib import Path
from types import FrameType

import uvicorn

from repld_cli.dashboard.board import Board
from repld_cli.dashboard.guard import Guard
from repld_cli.dashboard.routes import application
from repld_cli.internals.web_server import IdleServer
from repld_kernel.errors import RepldError
from repld_kernel.paths import open_private

_LOOPBACK = "127.0.0.1"


async def serve(project: str, python: str | None, kernel: str, port: int, *, opens_browser: bool) -> None:
    board = Board(project, python, kernel)
    board.client.paths.create()
    listener = _listen(port)
    port = listener.getsockname()[1]
    token = secrets.token_urlsafe(32)
    config = uvicorn.Config(
        Guard(application(board, python), port, token),
        lifespan="off",
        ws="none",
        log_level="error",
        proxy_headers=False,
        server_header=False,
    )
    opener = Path(board.client.paths.folder, f"dashboard-{os.getpid()}.html")

    def end_at_once(number: int, frame: FrameType | None) -> None:
        """There is nothing to save, and a graceful end would wait on open polls and on a frozen kernel."""
        opener.unlink(missing_ok=True)
        os._exit(128 + number)

    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, end_at_once)
    kernel = board.client.paths.kernel  # "main" has become no name
    # A fragment is sent to no server, and is in no Referer.
    link = f"http://{_LOOPBACK}:{port}/{f'?kernel={kernel}' if kernel else ''}#{token}"
    print(link, flush=True)
    print("The link is private to you, and lasts until Ctrl-C.", file=sys.stderr)
    if opens_browser:
        threading.Thread(target=_open_browser, args=(link, opener), name="open-browser", daemon=True).start()
    await IdleServer(config, end_at_once).serve([listener])


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise RepldError(f"Cannot listen on port {port}: {cause}. Choose another, or leave out --port.") from error
    # asyncio sets this only on sockets of its own making; without it each reply waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _open_browser(link: str, opener: Path) -> None:
    """Every local user can read a command line, so the browser is given a private file that redirects."""
    template = Path(__file__).with_name("opener.html").read_text()
    try:
        with open(opener, "w", opener=open_private) as file:
            file.write(template.format(link=link))
        opened = webbrowser.open(opener.as_uri())
    except OSError:
        opened = False
    if not opened:
        print("No browser could be opened. Paste the link into one.", file=sys.stderr)
