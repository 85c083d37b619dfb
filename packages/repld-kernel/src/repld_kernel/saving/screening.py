"""What a save that nobody asked for has to leave alone: values whose pickling runs code, and secrets."""

from __future__ import annotations

import ast
import copyreg
import linecache
import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

from repld_kernel import masking
from repld_kernel.introspection import fields_of
from repld_kernel.protection import nested_code
from repld_kernel.saving.in_modules import module_variables

_HOOKS = ("__reduce_ex__", "__reduce__", "__getstate__", "__getnewargs__", "__getnewargs_ex__", "__getattribute__")
_CONTAINER_HOOKS = ("__iter__", "items")
# Their pickling only reads the value. Django's models are here; its QuerySet runs a query.
_INERT_MODULES = (
    *("numpy", "pandas", "polars", "pyarrow", "scipy", "sklearn", "torch", "xgboost", "lightgbm", "statsmodels"),
    *("networkx", "shapely", "matplotlib", "dateutil", "pytz", "pydantic", "pydantic_core", "attr", "msgspec"),
    *("sympy", "tokenizers", "django.db.models.base"),
)
_ACTIVE_STANDARD_MODULES = ("multiprocessing", "__main__")
_LOOKS = 300
_SMALL_CONTAINER = 100
_SHORT_TEXT = 4096


def is_inert(kind: type) -> bool:
    """Whether all the code that pickling an instance calls is known to have no effect."""
    hooks: list[Any] = [copyreg.dispatch_table[kind]] if kind in copyreg.dispatch_table else []
    for name in (*_HOOKS, "__class__", *(_CONTAINER_HOOKS if issubclass(kind, list | dict) else ())):
        owner = next((each for each in kind.__mro__ if name in vars(each)), object)
        hook = vars(owner).get(name)
        hooks.append(hook if type(hook) is FunctionType else owner)
    return all(_is_trusted(_home_of(hook)) for hook in hooks)


def _home_of(hook: Any) -> str:
    if type(hook) is FunctionType and not hook.__code__.co_filename.startswith("<string>"):
        return str(hook.__globals__.get("__name__"))
    return str(getattr(hook, "__module__", None))


def _is_trusted(module: str) -> bool:
    package = module.partition(".")[0]
    if package in sys.stdlib_module_names:
        return package not in _ACTIVE_STANDARD_MODULES
    is_cython = package.startswith("_cython_")  # the type of compiled functions, which are pickled by name
    return is_cython or package in _INERT_MODULES or module in _INERT_MODULES


def secrets_in(name: str, value: object) -> Iterator[object]:
    """The variable, or the fields near its top, if named or shaped like a secret. Bulk data is not searched."""
    pending = deque([(name, value)])
    seen: dict[int, object] = {}
    for _ in range(_LOOKS):
        if not pending:
            break
        label, each = pending.popleft()
        if type(each) in (staticmethod, classmethod):
            each = each.__func__  # type: ignore[attr-defined]
        if type(each) in (str, bytes, int):
            if (type(each) is int or len(each) < _SHORT_TEXT) and masking.holds_secret(each, label):  # type: ignore[arg-type]
                yield each
        elif id(each) not in seen:
            seen[id(each)] = each
            with suppress(Exception):
                pending += _fields(label, each)


def secrets_in_environment() -> list[str]:
    """A path, as in `PWD` or `SSH_AUTH_SOCK`, is none."""
    variables = os.environ.copy().items()
    return [text for name, text in variables if not text.startswith("/") and any(secrets_in(name, text))]


def secrets_in_modules() -> list[str]:
    """Such as `config.PASSWORD`, which a cell may have put into an address."""
    texts = ((name.rpartition(".")[2], value) for name, value in module_variables() if type(value) is str)
    return [text for name, text in texts if masking.is_secret_name(name) and any(secrets_in(name, text))]


def _literals_in(code: CodeType) -> list[tuple[str, object]]:
    """Those that its source gives a name, as in `connect(password="...")`."""
    source = "".join(linecache.getlines(code.co_filename)) if code.co_filename.startswith("<cell ") else ""
    lines = {line for each in nested_code(code) for _, _, line in each.co_lines()}
    texts = {text for each in nested_code(code) for text in each.co_consts if type(text) is str}
    return [(label, text) for line, label, text in _named_literals(source) if line in lines and text in texts]


@lru_cache(maxsize=32)
def _named_literals(source: str) -> list[tuple[int, str, str]]:
    pairs: list[tuple[object, ast.expr | None]] = []
    for node in ast.walk(_parsed(source)):
        match node:
            case ast.keyword(arg=name, value=value) | ast.Assign([ast.Name(name) | ast.Attribute(attr=name)], value):
                pairs.append((name, value))
            case ast.Dict(keys, values):
                pairs += ((getattr(key, "value", None), each) for key, each in zip(keys, values, strict=True))
    return [
        (literal.lineno, label, literal.value)
        for label, literal in pairs
        if type(label) is str and isinstance(literal, ast.Constant) and type(literal.value) is str
    ]


def _parsed(source: str) -> ast.AST:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError):
        return ast.Module([], [])


def _fields(label: str, value: Any) -> Iterable[tuple[str, object]]:
    kind = type(value)
    if kind is FunctionType:
        codes = nested_code(value.__code__)
        texts = [("", each) for code in codes for each in code.co_consts if type(each) is str]
        names = value.__code__.co_varnames[: value.__code__.co_argcount]
        defaults = zip(reversed(names), reversed(value.__defaults__ or ()), strict=False)
        return [*defaults, *(value.__kwdefaults__ or {}).items(), *_literals_in(value.__code__), *texts]
    if issubclass(kind, type):
        return list(vars(value).items()) if value.__module__ == "__main__" else []
    if issubclass(kind, dict):
        items = dict.items(value) if dict.__len__(value) <= _SMALL_CONTAINER else ()
        return [(key if type(key) is str else label, each) for key, each in items]
    if base := next((each for each in (list, tuple, set, frozenset) if issubclass(kind, each)), None):
        members = list(base.__iter__(value)) if base.__len__(value) <= _SMALL_CONTAINER else []
        return list(zip(getattr(kind, "_fields", masking.item_labels(members, label)), members, strict=False))
    return [(label, fields_of(value))] if not issubclass(kind, ModuleType) else []
