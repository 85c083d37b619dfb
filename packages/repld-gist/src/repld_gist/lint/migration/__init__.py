"""Moves a gist from the removed `__repld_tools__` API to typed parameters.

`plan` proves which handlers can move and how; `rewrite` then edits the same tree.
"""


class Unsafe(Exception):
    """A rewrite might change behaviour or lose something. The message says why."""
