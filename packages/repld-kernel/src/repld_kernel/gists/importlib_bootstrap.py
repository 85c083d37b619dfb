"""Makes a repeated import look at the gist's file, which Python never does for a module that it has.

`warnings` skips frames whose file name has "importlib" and "_bootstrap" in it. This file is named so
that a module's warning still points at the line that imported it.
"""

from __future__ import annotations

import builtins
import functools
import importlib
import sys
from types import ModuleType
from typing import Any

from repld_kernel.gists.modules import Modules, Version


def install(modules: Modules) -> None:
    versions = modules.versions
    plain_import, plain_import_module = builtins.__import__, importlib.import_module
    hooked = False

    def prepare(name: str, importer: Version | None) -> None:
        if name in versions:
            modules.refresh(name)
        if importer is not None:
            importer.imports.add(name)

    def import_statement(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        importer = versions.get(globals.get("__name__", "")) if type(globals) is dict else None
        # C code such as pickle passes a list. It is looking a class up, and must find the one it has in hand.
        if (importer is None and name not in versions) or level or type(fromlist) is list:
            return plain_import(name, globals, locals, fromlist, level)
        prepare(name, importer)
        try:
            return plain_import(name, globals, locals, fromlist, level)
        except ImportError as error:
            if importer is not None:
                modules.explain(importer, error)
            raise

    @functools.wraps(plain_import_module)
    def import_module(name: str, package: str | None = None) -> ModuleType:
        prepare(name, versions.get(sys._getframe(1).f_globals.get("__name__", "")))
        return plain_import_module(name, package)

    def hook_statements(version: Version) -> None:
        """Until a gist is loaded, `import` costs what it always does."""
        nonlocal hooked, plain_import
        current = builtins.__import__
        if not hooked:
            hooked, plain_import, builtins.__import__ = True, current, import_statement

    modules.before_load.append(hook_statements)
    importlib.import_module = import_module
