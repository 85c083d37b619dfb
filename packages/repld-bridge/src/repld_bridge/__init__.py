"""An MCP server for a project's repld kernel, to run on stdio or inside another host."""

from repld_bridge.bridge import Bridge
from repld_bridge.stdio import serve_stdio

__all__ = ["Bridge", "serve_stdio"]
