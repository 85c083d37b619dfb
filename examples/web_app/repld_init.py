"""Serves the app from the kernel, so that cells share its memory."""

import socket

import shop
import uvicorn

from repld import defer

# Port 0 picks a free one. The socket listens at once, so the first cell cannot come too early.
listener = socket.create_server(("127.0.0.1", 0))
url = f"http://127.0.0.1:{listener.getsockname()[1]}"
serving = defer(uvicorn.Server(uvicorn.Config(shop.app)).serve([listener]), "shop")
