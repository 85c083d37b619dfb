"""Changes other modules: now, or at the moment that the user imports them."""

from __future__ import annotations

import functools
import importlib.util
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_Context = Callable[[ModuleType], AbstractContextManager[None]]


def replace(module: ModuleType, name: str, replacement: Callable[..., Any]) -> None:
    """Put a function in place of one of `module`'s. It is named and pickled as that is, and never binds in a class."""
    original = getattr(module, name)
    members = {
        "__module__": module.__name__,
        "__call__": staticmethod(replacement),
        "__reduce__": lambda _: name,
        "__repr__": lambda _: repr(original),
        # For `inspect.isbuiltin` and `isfunction`, by which pyfakefs and the like find what to patch.
        "__class__": property(lambda _: type(original)),
        "__getattr__": lambda _, attribute: getattr(original, attribute),
    }
    stand_in = type(name, (), members)()
    setattr(module, name, functools.update_wrapper(stand_in, original, ("__name__", "__qualname__", "__doc__")))


def after_import(hooks: dict[str, Callable[[Any], None]]) -> None:
    @contextmanager
    def then_hook(module: ModuleType) -> Iterator[None]:
        hook = hooks[module.__name__]
        yield
        hook(module)

    around_import(hooks.__contains__, then_hook)
    for name in hooks.keys() & sys.modules.keys():  # a .pth file or sitecustomize got there first
        hooks[name](sys.modules[name])


def around_import(applies: Callable[[str], bool], context: _Context) -> None:
    """Have each module whose name `applies` run inside `context(module)` when it is imported."""
    sys.meta_path.insert(0, _WrappingFinder(applies, context))


class _WrappingFinder:
    """Finds nothing itself, but wraps the loader that the other finders give."""

    def __init__(self, applies: Callable[[str], bool], context: _Context) -> None:
        self._applies = applies
        self._context = context
        self._searching: set[tuple[int, str]] = set()

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not self._applies(name) or (search := (threading.get_ident(), name)) in self._searching:
            return None
        self._searching.add(search)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._searching.discard(search)
        if spec is not None and spec.loader is not None:
            spec.loader = _WrappedLoader(spec.loader, self._context)  # type: ignore[assignment]
        return spec


class _WrappedLoader:
    def __init__(self, loader: Any, context: _Context) -> None:
        self._loader = loader
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        with self._context(module):
            self._loader.exec_module(module)
