"""The five tools that every project has."""

from repld_bridge.tools.built_in import BUILT_IN, UnknownTool, parse_call

__all__ = ["BUILT_IN", "UnknownTool", "parse_call"]
