"""An MCP server for a project's repld kernel, to run on stdio or inside another host."""

from repld_bridge.bridge import Bridge
from repld_bridge.stdio import serve_stdio
from repld_kernel.errors import RepldError
from repld_kernel.protocol.views import Event

__all__ = ["Bridge", "Event", "RepldError", "serve_stdio"]
