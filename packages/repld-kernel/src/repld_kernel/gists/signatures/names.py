"""Gets at annotations, and evaluates those that are text, so that one unknown name spoils no other."""

from __future__ import annotations

import builtins
import inspect
import pkgutil
import sys
from collections.abc import Callable
from typing import Any

from repld_gist.source import Source
from repld_gist.tools import Scope

Namespace = dict[str, Any]

if sys.version_info >= (3, 14):
    import annotationlib

    # Annotations are evaluated when they are asked for, and this format lets a name be missing.
    _FORMAT = annotationlib.Format.FORWARDREF

    def parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
        return list(inspect.signature(function, annotation_format=_FORMAT).parameters.values())

    def _own_annotations(kind: type) -> dict[str, Any]:
        return annotationlib.get_annotations(kind, format=_FORMAT)

else:

    def parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
        return list(inspect.signature(function).parameters.values())

    _own_annotations = inspect.get_annotations


def annotations_of(kind: type) -> dict[str, tuple[Any, Namespace]]:
    """A class's annotations and those that it inherits, each with the globals of the module that wrote it."""
    return {
        name: (hint, module_of(owner.__module__))
        for owner in reversed(kind.__mro__)
        for name, hint in _own_annotations(owner).items()
    }


def module_of(name: str) -> Namespace:
    return getattr(sys.modules.get(name), "__dict__", {})


def evaluate(text: str, namespace: Namespace) -> Any:
    """What `text` stands for. A part that cannot be known is `Any`."""
    try:
        return eval(f"({text}\n)", namespace, _Missing(namespace))
    except (AttributeError, SyntaxError, TypeError) as error:
        # Calls such as `Field(le=TOP)` hold checks, which must not be dropped unsaid.
        if "(" in text and not isinstance(error, SyntaxError):
            raise
        return Any


class _Missing(dict[str, Any]):
    """Supplies the names that a module imports only under `TYPE_CHECKING`."""

    def __init__(self, namespace: Namespace) -> None:
        self._namespace = namespace

    def __missing__(self, name: str) -> Any:
        if name in self._namespace or hasattr(builtins, name):
            raise KeyError(name)  # so `eval` looks there
        try:
            return pkgutil.resolve_name(Scope(Source.read(self._namespace["__file__"])).imports[name])
        except Exception:  # it is imported nowhere, or its import fails
            return Any
