"""What a save adds to pickling, since it is loaded at another time and by another kernel."""

from __future__ import annotations

import ast
import inspect
import io
import linecache
import marshal
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from functools import cached_property
from importlib.util import MAGIC_NUMBER
from operator import getitem
from tempfile import TemporaryDirectory
from types import CodeType, ModuleType
from typing import Any

from repld_kernel.errors import RepldError
from repld_kernel.introspection import package_of
from repld_kernel.pickling import rebuild
from repld_kernel.pickling.classes import Reduced
from repld_kernel.pickling.pickler import Reducer, is_importable
from repld_kernel.saving.reports import of_kernel
from repld_kernel.saving.screening import is_inert

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)


class Reducers:
    """Each reducer gives what `__reduce__` would, or None to leave the value to the pickler."""

    def __init__(self, is_secret: Callable[[str], bool]) -> None:
        """`is_secret` says whether a statement's source has to be left out."""
        self._is_secret = is_secret
        self._sources: dict[str, str | None] = {}

    def for_type(self, kind: type) -> Reducer | None:
        if kind is CodeType:
            return self._code
        if kind is object:
            return self._marker
        if kind is TemporaryDirectory or (hasattr(kind, "fileno") and not issubclass(kind, io.StringIO | io.BytesIO)):
            return _refuse_part_of_process
        if package_of(kind) in ("repld", "repld_kernel") and not issubclass(kind, ModuleType):
            return _refuse_part_of_kernel
        if issubclass(kind, Enum | tuple) and is_importable(kind) and is_inert(kind):
            return _by_names(kind)
        return None

    def source_of_class(self, value: object) -> list[str] | None:
        """The name and the text of its cell. A class without methods has no code that would bring them along."""
        with suppress(OSError, TypeError):
            filename = inspect.getfile(value) if issubclass(type(value), type) else ""  # type: ignore[arg-type]
            if filename.startswith("<cell ") and (source := self._source(filename)):
                return [_renamed(filename), source]
        return None

    def _source(self, filename: str) -> str | None:
        if filename not in self._sources:
            self._sources[filename] = _definitions_in(filename, self._is_secret)
        return self._sources[filename]

    def _marker(self, value: object) -> Reduced | None:
        """A module's `MISSING = object()` is of no use as a copy."""
        return (rebuild.marker, self._markers[id(value)]) if id(value) in self._markers else None

    @cached_property
    def _markers(self) -> dict[int, tuple[str, str]]:
        return {
            id(value): (module_name, name)
            for module_name, module in sys.modules.copy().items()
            if type(module) is ModuleType and module_name not in ("__main__", "__mp_main__")
            for name, value in vars(module).copy().items()
            if type(value) is object
        }

    def _code(self, code: CodeType) -> Reduced:
        filename, source = code.co_filename, None
        if filename.startswith("<cell "):
            source, filename = self._source(filename), _renamed(filename)
        return rebuild.code, (marshal.dumps(code), MAGIC_NUMBER, PYTHON, filename, source)


def _renamed(filename: str) -> str:
    return f"<{of_kernel(filename[1:-1], os.getpid())}>"


def _definitions_in(filename: str, is_secret: Callable[[str], bool]) -> str | None:
    """A cell's source, with blank lines for the statements that define nothing, since those may hold secrets."""
    lines = [line.removesuffix("\n") for line in linecache.getlines(filename)]
    kept = [""] * len(lines)
    with suppress(SyntaxError, ValueError):
        for statement in ast.parse("\n".join(lines)).body:
            if any(isinstance(node, _DEFINITIONS) for node in ast.walk(statement)):
                first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
                span = slice(first - 1, statement.end_lineno)
                if not is_secret("\n".join(lines[span])):
                    kept[span] = lines[span]
    return "\n".join(kept) if lines else None


def _by_names(kind: Any) -> Reducer | None:
    """Pickle goes by an enum's values and a named tuple's positions, which an edit can give to other names."""
    if issubclass(kind, Enum):
        members = kind.__members__
        return lambda each: (getitem, (kind, each._name_)) if members.get(each._name_) is each else None
    if not hasattr(kind, "_field_defaults"):
        return None
    fields = " ".join(kind._fields)
    return lambda each: None if getattr(each, "__dict__", None) else (rebuild.named_tuple, (kind, fields, (*each,)))


def _refuse_part_of_process(value: object) -> Reduced:
    """Some would pickle as a number, which is another file's in the next process."""
    for name in ("stdout", "stderr"):
        if value is getattr(sys, name):
            return getattr, (sys, name)
    raise RepldError(f"{type(value).__name__} objects belong to their process")


def _refuse_part_of_kernel(value: object) -> Reduced | None:
    if isinstance(value, str | bytes | list | dict | tuple):
        return None
    raise RepldError(f"{type(value).__name__} objects belong to their kernel")
