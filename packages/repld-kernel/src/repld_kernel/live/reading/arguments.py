"""What a function does with what it is given."""

from __future__ import annotations

import ast
from types import ModuleType

from repld_kernel.live.reading import harmless
from repld_kernel.live.reading.harmless import is_a
from repld_kernel.live.reading.lookup import MISSING, Found
from repld_kernel.live.reading.outlines import Outlines
from repld_kernel.live.reading.statements import uses_of
from repld_kernel.live.reading.uses import MUTATORS

# These keep what they are given. So does any class that is not built in.
_KEEPERS = frozenset(
    {"field", "Field", "Depends", "wraps", "update_wrapper", "isinstance", "issubclass", "cast", "dict"}
)


def only_keeps(outlines: Outlines, callee: Found) -> bool:
    """Whether it keeps or describes its arguments, and calls none of them."""
    value = callee.value
    if node := outlines.source_of(vars(value).get("__init__") if is_a(value, type) else value):
        uses = uses_of(node)
        return not uses.calls_locals and not (uses.calls_methods and any(map(_passes_on, ast.walk(node))))
    if callee.owner is not MISSING and not is_a(callee.owner, ModuleType):
        keeps = harmless.package_of(callee.owner) in ("fastapi", "flask", "starlette", "argparse")
        return keeps or getattr(value, "__name__", "") in MUTATORS - {"sort", "extend", "update"}
    module, name = harmless.home_of(value)
    return name in _KEEPERS or module == "atexit" or (is_a(value, type) and module not in ("builtins", "itertools"))


def changes_arguments(outlines: Outlines, function: object) -> bool:
    node = None if is_a(function, type) else outlines.source_of(function)
    return node is not None and uses_of(node).changes_arguments


def _passes_on(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and not (isinstance(node.func, ast.Attribute) and node.func.attr in MUTATORS)
