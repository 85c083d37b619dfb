"""Adjusts a few libraries for a kernel with no screen, at the moment that the user imports them."""

from __future__ import annotations

import functools
import importlib.util
import os
import sys
import threading
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from typing import Any

from repld_kernel.adapters import displays
from repld_kernel.adapters.plots import adapt_pyplot
from repld_kernel.adapters.prompts import adapt_getpass
from repld_kernel.adapters.servers import adapt_uvicorn
from repld_kernel.execution.hints import SPAWNED_WORKERS
from repld_kernel.handle import Kernel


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


def install(kernel: Kernel) -> None:
    os.environ.setdefault("MPLBACKEND", "agg")
    hooks: dict[str, Callable[[Any], None]] = {
        "matplotlib.pyplot": functools.partial(adapt_pyplot, kernel),
        "uvicorn.server": functools.partial(adapt_uvicorn, kernel),
        "getpass": functools.partial(adapt_getpass, kernel),
        "IPython.core.display_functions": functools.partial(displays.adapt_ipython, kernel),
        "plotly.io._renderers": functools.partial(displays.adapt_plotly, kernel),
        "altair": functools.partial(displays.adapt_altair, kernel),
        "pandas": displays.widen_pandas,
        "polars": displays.widen_polars,
        "multiprocessing.context": _fork_by_default,
        "multiprocessing.pool": _refuse_unreachable_functions,
    }
    if "getpass" in sys.modules:  # a .pth file or sitecustomize got there first
        adapt_getpass(kernel, sys.modules["getpass"])
    sys.meta_path.insert(0, _AfterImport(hooks))


def _fork_by_default(context: Any) -> None:
    """Only a forked worker has the functions that cells define. Python 3.14 stopped forking by default."""
    if sys.platform == "linux":
        # Not `set_start_method`, which would make the user's own call of it fail.
        context._default_context._default_context = context._default_context.get_context("fork")


def _refuse_unreachable_functions(pool: Any) -> None:
    """A `Pool` whose workers cannot find the function replaces them forever, and never returns."""

    def checked(method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def call(self: Any, func: Any, *args: Any, **kwargs: Any) -> Any:
            in_cell = getattr(getattr(func, "func", func), "__module__", None) == "__main__"
            if in_cell and not isinstance(self, pool.ThreadPool) and self._ctx.get_start_method() != "fork":
                raise RuntimeError(SPAWNED_WORKERS)
            return method(self, func, *args, **kwargs)

        return call

    for name in ("apply_async", "map", "map_async", "starmap", "starmap_async", "imap", "imap_unordered"):
        setattr(pool.Pool, name, checked(getattr(pool.Pool, name)))
