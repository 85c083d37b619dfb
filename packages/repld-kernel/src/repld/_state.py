from __future__ import annotations

from collections.abc import Iterable

from repld._kernel import running_kernel
from repld_kernel import bearings
from repld_kernel.saving import Saving


def checkpoint(name: str, only: Iterable[str] | None = None) -> None:
    """Save the variables, or `only` these, for any later kernel of this project. It prints what it left out."""
    running_kernel("checkpoint").display.note(Saving.active.saver().checkpoint(name, _names_in(only)))


def restore(name: str | None = None, only: Iterable[str] | None = None) -> None:
    """Bring back a checkpoint's variables, or with no name what the previous kernel left. It prints what came."""
    running_kernel("restore").display.note(Saving.active.restorer().restore(name, _names_in(only)))


def state() -> str:
    """What this kernel holds: its variables and who set them, running work, memory and checkpoints."""
    return _Text(bearings.state_of(running_kernel("state")))


def history(text: str | None = None) -> str:
    """The source of the latest cells, or of the latest that contain `text`. It reaches back past restarts."""
    if text is not None and not isinstance(text, str):
        raise TypeError(f"history takes a text to look for, not {type(text).__name__}.")
    return _Text(bearings.history_of(running_kernel("history"), text or "", Saving.active.origins))


def _names_in(only: Iterable[str] | None) -> list[str] | None:
    if only is None:
        return None
    names = [only] if isinstance(only, str) else list(only) if isinstance(only, list | tuple | set | dict) else []
    if not names or not all(isinstance(name, str) for name in names):
        raise TypeError('`only` takes the names of variables, as in only=["df", "model"].')
    return names


class _Text(str):
    """As a cell's result it is shown as it reads."""

    __repr__ = str.__str__
