"""Gives live functions their new code."""

from __future__ import annotations

import ast
import inspect
import sys
import warnings
from collections.abc import Mapping
from types import CellType, CodeType, FunctionType
from typing import Any

from repld_kernel.internals.closures import set_code_and_closure
from repld_kernel.live.patching.undo import Undo
from repld_kernel.live.reading.harmless import is_a
from repld_kernel.live.reading.lookup import MISSING, look_up
from repld_kernel.live.reading.matching import CodePair
from repld_kernel.live.reading.statements import shape

_KIND = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_HEADER: tuple[str, ...] = ("__defaults__", "__kwdefaults__", "__doc__", "__name__", "__qualname__", "__module__")
_HEADER += ("__type_params__",) * (sys.version_info >= (3, 12))


def changes_kind(pair: CodePair) -> bool:
    """As from a plain function to a generator, which a decorator may treat differently."""
    return bool((pair.old.co_flags ^ pair.new.co_flags) & _KIND)


def swap_code(function: FunctionType, pair: CodePair, undo: Undo, *, is_copy: bool = False) -> bool:
    """False for a closure whose new code needs values that only a new call of the function around it can give."""
    cells = dict(zip(pair.old.co_freevars, function.__closure__ or (), strict=True))
    if "__class__" in pair.new.co_freevars and "__class__" not in cells:  # it has begun to use `super()`
        cells["__class__"] = CellType(_class_around(pair.new, function.__globals__))
        if not is_a(cells["__class__"].cell_contents, type):
            return False
    if not cells.keys() >= set(pair.new.co_freevars):
        return False
    is_defined_again = not is_copy and "<locals>" not in pair.new.co_qualname  # which gives it its defaults
    if not is_defined_again and not _set_literal_defaults(function, pair, undo):
        return False
    undo.later(set_code, function, pair.old, function.__closure__ or ())
    set_code(function, pair.new, tuple(cells[name] for name in pair.new.co_freevars))
    return True


def adopt(old: FunctionType, fresh: FunctionType, undo: Undo) -> FunctionType:
    """Make `old`, which has the new code already, stand in for the function that a `def` has just made."""
    for name in _HEADER:
        undo.assign(old, name, getattr(fresh, name))
    if sys.version_info >= (3, 14) and fresh.__annotate__:
        undo.assign(old, "__annotate__", fresh.__annotate__)
    else:
        undo.assign(old, "__annotations__", fresh.__annotations__)
    for name in vars(old).keys() & {"__isabstractmethod__", "__signature__", "__click_params__", "pytestmark"}:
        undo.put(vars(old), name, MISSING)  # marks that decorators leave, and will leave again if they still apply
    if fresh.__closure__:
        undo.later(set_code, old, old.__code__, old.__closure__ or ())
        set_code(old, old.__code__, fresh.__closure__)
    return old


def set_code(function: FunctionType, code: CodeType, cells: tuple[CellType, ...]) -> None:
    if (function.__code__.co_flags ^ code.co_flags) & _KIND:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            set_code_and_closure(function, code, cells)
    elif list(map(id, cells)) != list(map(id, function.__closure__ or ())):
        set_code_and_closure(function, code, cells)
    else:
        function.__code__ = code


def _class_around(code: CodeType, namespace: Mapping[str, Any]) -> object:
    return look_up(tuple(code.co_qualname.partition(".<locals>")[0].split(".")[:-1]) or ("",), namespace, {}).value


def _set_literal_defaults(function: FunctionType, pair: CodePair, undo: Undo) -> bool:
    old, new = pair.old_node.args, pair.new_node.args
    if shape([old.defaults, old.kw_defaults]) == shape([new.defaults, new.kw_defaults]) and [
        each.arg for each in old.kwonlyargs
    ] == [each.arg for each in new.kwonlyargs]:
        return True
    try:
        defaults = tuple(map(ast.literal_eval, new.defaults))
        named = zip(new.kwonlyargs, new.kw_defaults, strict=True)
        keywords = {each.arg: ast.literal_eval(value) for each, value in named if value}
    except ValueError:
        return False
    undo.assign(function, "__defaults__", defaults or None)
    undo.assign(function, "__kwdefaults__", keywords or None)
    return True
