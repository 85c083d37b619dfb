"""What a save adds to pickling, since it is loaded at another time and by another kernel."""

from __future__ import annotations

import ast
import inspect
import io
import linecache
import marshal
import os
import sys
from contextlib import suppress
from importlib.util import MAGIC_NUMBER
from types import CodeType, ModuleType

from repld_kernel.errors import RepldError
from repld_kernel.pickling import rebuild
from repld_kernel.pickling.classes import Reduced
from repld_kernel.pickling.pickler import Reducer
from repld_kernel.work.sizes import package_of

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)


def of_kernel(place: str, pid: int) -> str:
    """A cell's name as it reads in a later kernel, whose cells have the same numbers."""
    return place if " of kernel " in place else f"{place} of kernel {pid}"


class Reducers:
    """Each reducer gives what `__reduce__` would, or None to leave the value to the pickler."""

    def __init__(self) -> None:
        self._sources: dict[str, str | None] = {}

    def for_type(self, kind: type) -> Reducer | None:
        if kind is CodeType:
            return self._code
        if hasattr(kind, "fileno") and not issubclass(kind, io.StringIO | io.BytesIO):
            return _refuse_descriptor
        if package_of(kind) in ("repld", "repld_kernel") and not issubclass(kind, ModuleType):
            return _refuse_part_of_kernel
        return None

    def _code(self, code: CodeType) -> Reduced:
        filename, source = code.co_filename, None
        if filename.startswith("<cell "):
            if filename not in self._sources:
                self._sources[filename] = _definitions_in(filename)
            source, filename = self._sources[filename], _renamed(filename)
        return rebuild.code, (marshal.dumps(code), MAGIC_NUMBER, PYTHON, filename, source)


def source_of_class(value: object) -> list[str] | None:
    """The name and the text of its cell. A class without methods has no code that would bring them along."""
    with suppress(OSError, TypeError):
        filename = inspect.getfile(value) if issubclass(type(value), type) else ""  # type: ignore[arg-type]
        if filename.startswith("<cell ") and (source := _definitions_in(filename)):
            return [_renamed(filename), source]
    return None


def _renamed(filename: str) -> str:
    return f"<{of_kernel(filename[1:-1], os.getpid())}>"


def _definitions_in(filename: str) -> str | None:
    """A cell's source, with blank lines for the statements that define nothing, since those may hold secrets."""
    lines = [line.removesuffix("\n") for line in linecache.getlines(filename)]
    kept = [""] * len(lines)
    with suppress(SyntaxError, ValueError):
        for statement in ast.parse("\n".join(lines)).body:
            if any(isinstance(node, _DEFINITIONS) for node in ast.walk(statement)):
                first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
                kept[first - 1 : statement.end_lineno] = lines[first - 1 : statement.end_lineno]
    return "\n".join(kept) if lines else None


def _refuse_descriptor(value: object) -> Reduced:
    """Some would pickle as a number, which is another file's in the next process."""
    for name in ("stdout", "stderr"):
        if value is getattr(sys, name):
            return getattr, (sys, name)
    raise RepldError(f"a {type(value).__name__} belongs to its process")


def _refuse_part_of_kernel(value: object) -> Reduced | None:
    if isinstance(value, str | bytes | list | dict | tuple):
        return None
    raise RepldError(f"a {type(value).__name__} belongs to its kernel")
