"""Makes `pytest.main` give the shell's verdict: it imports the user's modules afresh, and finds libraries warm."""

from __future__ import annotations

import functools
import gc
import glob
import importlib
import linecache
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import ModuleType
from typing import Any

from repld_kernel.live.loaded import namespace_of
from repld_kernel.live.reading.harmless import home_of
from repld_kernel.live.tracker import Tracker

# It would say that a plugin was imported too early, which under `-W error` fails the run.
_QUIET = ("-W", "ignore::pytest.PytestAssertRewriteWarning")
_SAME_SECOND = 2


def run_afresh(pytest: Any, tracker: Tracker) -> None:
    plain_main = pytest.main

    @functools.wraps(plain_main)
    def main(args: Any = None, *more: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        if tracker.paused:  # a test of a pytest plugin runs pytest itself
            return plain_main(args, *more, **options)
        if isinstance(args, list | None):
            args = [*_QUIET, *(sys.argv[1:] if args is None else args)]
        with _as_in_a_new_process(), _other_copies(tracker):
            return plain_main(args, *more, **options)

    pytest.main = main


@contextmanager
def _as_in_a_new_process() -> Iterator[None]:
    importlib.invalidate_caches()
    linecache.checkcache()
    with ExitStack() as afterwards:
        afterwards.callback(os.chdir, os.getcwd())
        afterwards.callback(sys.path.__setitem__, slice(None), list(sys.path))
        afterwards.callback(_set_environment, dict(os.environ))
        if not gc.get_freeze_count():  # pytest ends with full collections, which need not visit the kernel's data
            afterwards.callback(gc.unfreeze)
            gc.freeze()
        yield


@contextmanager
def _other_copies(tracker: Tracker) -> Iterator[None]:
    """The kernel's own copies keep their state, and the tests see none of it."""
    before, known = _own_modules(tracker), set(sys.modules)
    live = _has_models()
    tracker.paused = not live
    try:
        for name, module in before.items():
            if not live or _is_test(module):
                sys.modules.pop(name, None)
        yield
    finally:
        for name, module in _own_modules(tracker).items():
            if _is_test(module):
                _drop_doubtful_cache(module.__file__ or "")
            if not live or _is_test(module):
                sys.modules.pop(name, None)
                _detach(name, module)
        if _has_models() and not live:  # they are this run's copies, so Django has to go with them
            for name in _built_on_django(sys.modules.keys() - known):
                _detach(name, sys.modules.pop(name))
        sys.modules.update(before)
        tracker.paused = False


def _has_models() -> bool:
    """Django registers each model once in a process, so a kernel that has set it up tests its live modules."""
    return "django.apps" in sys.modules


def _built_on_django(names: set[str]) -> list[str]:
    """Those of Django's own modules, and of the packages that import it."""
    packages = {"django", "pytest_django"}
    for name in names:
        values = namespace_of(name).copy().values()
        homes = (each.__name__ if type(each) is ModuleType else home_of(each)[0] for each in values)
        if any(home.partition(".")[0] == "django" for home in homes):
            packages.add(name.partition(".")[0])
    return [name for name in names if name.partition(".")[0] in packages]


def _own_modules(tracker: Tracker) -> dict[str, ModuleType]:
    found = {}
    for name, module in sys.modules.copy().items():
        namespace = object.__getattribute__(module, "__dict__") if isinstance(module, ModuleType) else {}
        path = namespace.get("__file__")
        if isinstance(path, str) and name != "__main__" and path.endswith(".py") and tracker.is_own(path):
            found[name] = module
    for name in list(found):  # and the namespace packages around them, which have them as attributes
        while (name := name.rpartition(".")[0]) and name not in found and (package := sys.modules.get(name)):
            if all(map(tracker.is_own, getattr(package, "__path__", ()))):
                found[name] = package
    return found


def _is_test(module: ModuleType) -> bool:
    name = os.path.basename(getattr(module, "__file__", None) or "")
    return name.startswith(("test", "conftest")) or name.endswith("_test.py") or "@pytest_ar" in vars(module)


def _detach(name: str, module: ModuleType) -> None:
    package, _, last = name.rpartition(".")
    if (siblings := namespace_of(package)).get(last) is module:
        del siblings[last]


def _drop_doubtful_cache(path: str) -> None:
    """pytest's .pyc file would pass for current after another edit in this second that kept the size."""
    folder, name = os.path.split(path)
    with suppress(OSError):
        if time.time() - os.stat(path).st_mtime < _SAME_SECOND:
            for cached in glob.glob(f"{glob.escape(f'{folder}/__pycache__/{name[:-3]}')}.*-pytest-*.pyc"):
                os.unlink(cached)


def _set_environment(variables: dict[str, str]) -> None:
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)
