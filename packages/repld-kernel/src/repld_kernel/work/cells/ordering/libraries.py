"""Tells the standard library, the project and other libraries apart, by a module's name."""

from __future__ import annotations

import sys

from repld_kernel.execution import frames

# These keep state in the thread that first used them, need the main thread, or run code that cannot be seen.
_NOT_PLAIN = frozenset(
    {"sqlite3", "_sqlite3", "dbm", "shelve", "signal", "_signal", "tkinter", "_tkinter", "turtle", "curses"}
    | {"threading.local", "_thread._local", "importlib", "runpy", "unittest", "doctest", "pickle"}
    | {"builtins.exec", "builtins.eval", "builtins.globals", "builtins.__import__"}
    | {"repld.checkpoint", "repld.restore"}
)
_KNOWN = sys.stdlib_module_names | {"repld", "repld_kernel"}


def is_plain_name(dotted: str) -> bool:
    """Whether a module, or a name in one, behaves the same on any thread."""
    package = dotted.partition(".")[0]
    return package in _KNOWN and package not in _NOT_PLAIN and dotted not in _NOT_PLAIN


def is_projects(module: str) -> bool:
    return module != "__main__" and frames.is_users_module(module)


def is_unread(dotted: str) -> bool:
    """Whether it is another library, or has yet to be imported. Nothing is known of what such code does."""
    package = dotted.partition(".")[0]
    is_own = any(map(is_projects, (dotted, dotted.rpartition(".")[0], package)))
    return package not in _KNOWN and package != "__main__" and not is_own
