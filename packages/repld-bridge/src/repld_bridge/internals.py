"""Every use of a name that the MCP SDK calls private or provisional. tests/test_internals.py checks each."""

from __future__ import annotations

from typing import Any

from mcp.server import Server


def turn_off_tracing(server: Server[Any]) -> None:
    """Tracing costs every call. If the SDK moves it, the bridge is slower but still works."""
    getattr(server, "middleware", []).clear()
