"""Real processes for the tests: a sandboxed project, the `repld` command and MCP clients."""

from harness.agent import Agent, Reply
from harness.project import REPLD, Project, eventually, is_alive, other_python
from harness.raw import RawBridge

__all__ = ["REPLD", "Agent", "Project", "RawBridge", "Reply", "eventually", "is_alive", "other_python"]
