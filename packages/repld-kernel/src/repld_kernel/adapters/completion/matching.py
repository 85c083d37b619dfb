"""Completes names, attributes, keys and imports. It evaluates no call and no property of the user's."""

from __future__ import annotations

import builtins
import inspect
import keyword
import pkgutil
import re
import sys
import types
from collections.abc import Iterable, Mapping

from repld_kernel.protocol.completion import Completions

_MATCHES = 500
_LINE_CHARS = 300
# A chain of names that does not continue some other expression, as the `a.b` of `f().a.b` does.
_CHAIN = r"(?<![\w.])([^\W\d]\w*(?:\.\w+)*)"
_UNKNOWN = object()


def complete(line: str, names: Mapping[str, object]) -> Completions:
    """This calls an object's `__dir__`, which is user code."""
    prefix, candidates = _candidates(line[-_LINE_CHARS:], names)
    hidden = "_" if not prefix else "__" if prefix == "_" else "\0"
    matches = {each for each in candidates if type(each) is str and each.startswith(prefix)}
    return Completions(
        prefix=prefix, matches=sorted(each for each in matches if not each.startswith(hidden))[:_MATCHES]
    )


def _candidates(line: str, names: Mapping[str, object]) -> tuple[str, Iterable[object]]:
    if found := re.fullmatch(r"\s*(?:import|from)\s+(?:([\w.]+)\.)?(\w*)", line):
        return found[2], _modules(found[1])
    if found := re.fullmatch(r"\s*from\s+([\w.]+)\s+import\s+(?:.*,\s*)?(\w*)", line):
        return found[2], [*_attributes(sys.modules.get(found[1], _UNKNOWN)), *_modules(found[1])]
    if found := re.search(_CHAIN + r"""\[["']([^"']*)$""", line):
        return found[2], _keys(_resolve(found[1], names))
    if found := re.search(_CHAIN + r"\.(\w*)$", line):
        return found[2], _attributes(_resolve(found[1], names))
    if found := re.search(r"(?<![\w.])\w*$", line):
        return found[0], [*names, *vars(builtins), *keyword.kwlist]
    return "", ()


def _resolve(chain: str, names: Mapping[str, object]) -> object:
    first, *attributes = chain.split(".")
    value = names.get(first, vars(builtins).get(first, _UNKNOWN))
    for attribute in attributes:
        stored = inspect.getattr_static(value, attribute, _UNKNOWN)
        # A module may load a part on first use, and a slot is read through its descriptor.
        if isinstance(value, types.ModuleType) or isinstance(stored, types.MemberDescriptorType):
            value = getattr(value, attribute, _UNKNOWN)
        else:
            computed = hasattr(type(stored), "__get__") and not callable(stored)
            value = _UNKNOWN if computed else stored
    return value


def _attributes(value: object) -> list[str]:
    return [] if value is _UNKNOWN else dir(value)


def _keys(value: object) -> list[object]:
    if isinstance(value, dict):
        return list(dict.keys(value))
    # The convention by which pandas, xarray and h5py offer their keys.
    offered = getattr(type(value), "_ipython_key_completions_", None)
    return list(offered(value)) if offered else []


def _modules(package: str | None) -> list[str]:
    if package is None:
        return [*sys.builtin_module_names, *(module.name for module in pkgutil.iter_modules())]
    return [module.name for module in pkgutil.iter_modules(getattr(sys.modules.get(package), "__path__", []))]
