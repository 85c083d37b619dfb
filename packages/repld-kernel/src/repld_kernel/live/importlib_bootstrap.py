"""Joins in imports: to see modules load, and to see a repeated import, of which Python itself tells nobody.

`warnings` skips frames whose file name has "importlib" and "_bootstrap" in it. This file is named so
that a module's warning still points at the line that imported it.
"""

from __future__ import annotations

import builtins
import functools
import importlib
import importlib.util
import linecache
import os
import sys
from collections.abc import Callable, Iterable
from importlib.machinery import ExtensionFileLoader, ModuleSpec, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

from repld_kernel.importing.loaders import LiveLoader
from repld_kernel.live.tracker import Tracker

__tracebackhide__ = True  # for pytest

BeforeImport = Callable[[str, Iterable[str], dict[str, Any], bool], None]
"""Takes the module's name, the names wanted of it, the importer's globals, and whether that is at its top level."""


def install(tracker: Tracker, before_import: BeforeImport) -> None:
    modules = tracker.modules
    plain_exec, plain_create = SourceFileLoader.exec_module, ExtensionFileLoader.create_module
    plain_import, plain_import_module = builtins.__import__, importlib.import_module
    hooked = False

    @functools.wraps(plain_exec)
    def exec_module(loader: SourceFileLoader, module: ModuleType) -> None:
        nonlocal hooked, plain_import
        name, path = loader.name, os.path.abspath(loader.path)
        if not tracker.is_own(path):
            tracker.note_installed(name, path)
            return plain_exec(loader, module)
        linecache.cache.pop(path, None)
        if tracker.paused or sys.modules.get(name) is not module:
            return exec(_code_of(loader), vars(module))
        if not hooked:  # until now, `import` cost what it always does
            hooked, plain_import, builtins.__import__ = True, builtins.__import__, import_statement
        previous = modules.by_name.get(name)
        loaded = tracker.begin(module, name, path)
        try:
            loaded.first_code = _code_of(loader)
            exec(loaded.first_code, vars(module))
        except BaseException as error:
            loaded.failed = type(error).__name__
            if error.args and isinstance(error.args[0], str):  # `str(error)` would be the user's code
                loaded.failed += ": " + error.args[0].partition("\n")[0]
            if previous and previous.module is module:
                tracker.reinstate(previous, loaded)
            raise
        finally:
            modules.finish(loaded)

    @functools.wraps(plain_create)
    def create_module(loader: ExtensionFileLoader, spec: ModuleSpec) -> ModuleType:
        tracker.note_installed(spec.name, os.path.abspath(loader.path))
        return plain_create(loader, spec)

    def announce(name: str, fromlist: Iterable[str], level: int, namespace: dict[str, Any], at_top: bool) -> None:
        if importer := modules.by_namespace.get(id(namespace)):
            name = importer.absolute(name, level) if level else name
            if (key := (name, fromlist)) not in importer.seen_imports:
                importer.seen_imports.add(key)
                modules.note_import(importer, name, fromlist)
        elif level:
            return
        if name in modules.by_name or name in modules.packages:
            before_import(name, fromlist, namespace, at_top)

    def import_statement(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        # C code such as pickle passes a list. It is looking a class up, and must find the one it has in hand.
        if type(fromlist) is not list:
            announce(name, tuple(fromlist or ()), level, globals or {}, locals is not None)
        try:
            return plain_import(name, globals, locals, fromlist, level)
        except ImportError as error:
            if (importer := modules.by_namespace.get(id(globals))) and importer.gist_loader:
                importer.gist_loader.explain(error)
            raise

    @functools.wraps(plain_import_module)
    def import_module(name: str, package: str | None = None) -> ModuleType:
        if hooked and (package or not name.startswith(".")):
            announce(importlib.util.resolve_name(name, package), (), 0, sys._getframe(1).f_globals, True)
        return plain_import_module(name, package)

    SourceFileLoader.exec_module = exec_module  # type: ignore[method-assign, assignment]
    ExtensionFileLoader.create_module = create_module  # type: ignore[method-assign, assignment]
    importlib.import_module = import_module


def _code_of(loader: SourceFileLoader) -> CodeType:
    """A .pyc file would pass for current after an edit that kept the size and the second."""
    try:
        source, cached = os.stat(loader.path), os.stat(importlib.util.cache_from_source(loader.path))
        doubtful = int(source.st_mtime) <= cached.st_mtime and cached.st_mtime_ns <= source.st_ctime_ns
    except OSError:
        doubtful = False
    code = None if doubtful and not isinstance(loader, LiveLoader) else loader.get_code(loader.name)
    return code or loader.source_to_code(loader.get_data(loader.path), loader.path)
