"""Finds the copies of a project's classes and closures, in a restore, that their files no longer define that way."""

from __future__ import annotations

import dis
import re
import sys
from types import CodeType, FunctionType

from repld_kernel.execution import frames
from repld_kernel.protection import nested_code
from repld_kernel.records.files import read_bytes

# A call such as `os.getcwd()` compiles differently in a statement that is reloaded without its file's imports.
_IGNORED = ("PUSH_NULL", "EXTENDED_ARG")
_SAME_AS = {"LOAD_METHOD": "LOAD_ATTR"}


class Outdated:
    def __init__(self) -> None:
        self._in_file: dict[str, set[object]] = {}

    def among(self, copies: list[type | FunctionType]) -> list[str]:
        """Their full names."""
        return sorted({f"{each.__module__}.{each.__qualname__}" for each in copies if self._is_old(each)})

    def _is_old(self, copy: type | FunctionType) -> bool:
        names = copy.__globals__ if type(copy) is FunctionType else vars(sys.modules.get(copy.__module__, sys))
        path = names.get("__file__")
        if type(path) is not str or not frames.is_users(path):
            return False
        if type(copy) is FunctionType:
            return copy.__code__.co_filename == path and _essence(copy.__code__) not in self._code_in(path)
        if copy.__module__ == "__main__":
            return False
        if copy.__qualname__.isidentifier() and copy.__qualname__ not in names:
            # One that a call made, as `namedtuple` does, need not have its name in the module, but has in the file.
            return not re.search(rb"\b%b\b" % copy.__qualname__.encode(), read_bytes(path))
        successor = names.get(copy.__qualname__, copy)
        return successor is not copy and isinstance(successor, type)

    def _code_in(self, path: str) -> set[object]:
        if path not in self._in_file:
            try:
                whole = compile(read_bytes(path), path, "exec", dont_inherit=True)
                self._in_file[path] = set(map(_essence, nested_code(whole)))
            except (OSError, SyntaxError, ValueError):
                self._in_file[path] = set()
        return self._in_file[path]


def _essence(code: CodeType) -> object:
    """What it does, wherever in its file it stands."""
    steps = tuple(
        (_SAME_AS.get(each.opname, each.opname), _operand(each))
        for each in dis.get_instructions(code)
        if each.opname not in _IGNORED
    )
    return code.co_qualname, steps


def _operand(step: dis.Instruction) -> object:
    if step.opcode in dis.hasjrel:
        return None
    return _essence(step.argval) if type(step.argval) is CodeType else step.argval
