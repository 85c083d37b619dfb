"""The layout of what cloudpickle gives for a class that it saves by value."""

from __future__ import annotations

from typing import Any


def namespace_in(reduced: tuple[Any, ...]) -> dict[str, Any]:
    """What the class is made with. Not for an enum."""
    namespace: dict[str, Any] = reduced[1][3]
    return namespace


def attributes_in(reduced: tuple[Any, ...]) -> dict[str, Any]:
    """What is set on the class once it exists."""
    attributes: dict[str, Any] = reduced[2][0]
    return attributes
