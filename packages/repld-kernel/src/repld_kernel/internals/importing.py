"""The import system's lock on a module that is being loaded."""

from __future__ import annotations

import importlib


def abandon_import(name: str) -> None:
    """Let the next import of `name` go ahead, although another thread is still inside the last."""
    importlib._bootstrap._module_locks.pop(name, None)  # type: ignore[attr-defined]
