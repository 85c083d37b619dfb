"""Changes other modules: now, or at the moment that the user imports them."""

from __future__ import annotations

import functools
import importlib.util
import sys
import threading
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def replace(module: ModuleType, name: str, replacement: Callable[..., Any]) -> None:
    """Put a function in place of one of `module`'s, so that it looks the same and is pickled by that name."""

    @functools.wraps(getattr(module, name))
    def function(*args: Any, **options: Any) -> Any:
        return replacement(*args, **options)

    function.__module__ = module.__name__
    setattr(module, name, function)


def after_import(hooks: dict[str, Callable[[Any], None]]) -> None:
    sys.meta_path.insert(0, _AfterImport(hooks))
    for name in hooks.keys() & sys.modules.keys():  # a .pth file or sitecustomize got there first
        hooks[name](sys.modules[name])


class _AfterImport:
    """A finder that finds nothing itself, but has a hook run once a module has loaded."""

    def __init__(self, hooks: dict[str, Callable[[Any], None]]) -> None:
        self._hooks = hooks
        self._searching: set[tuple[int, str]] = set()

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self._hooks or (search := (threading.get_ident(), name)) in self._searching:
            return None
        self._searching.add(search)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._searching.discard(search)
        if spec is not None and spec.loader is not None:
            spec.loader = _HookedLoader(spec.loader, self._hooks[name])  # type: ignore[assignment]
        return spec


class _HookedLoader:
    def __init__(self, loader: Any, hook: Callable[[Any], None]) -> None:
        self._loader = loader
        self._hook = hook

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._hook(module)
