"""What pickles call as they load. Checkpoints name these functions, so their names and arguments stay."""

from __future__ import annotations

import functools
import importlib
import io
import linecache
import marshal
import pickle
import sys
import typing
from collections.abc import Callable
from importlib.util import MAGIC_NUMBER
from itertools import chain
from types import CellType, CodeType, FunctionType
from typing import Any

from repld_kernel.errors import RepldError


def code(data: bytes, magic: bytes, python: str, filename: str, source: str | None) -> CodeType:
    if magic != MAGIC_NUMBER:
        here = f"{sys.version_info.major}.{sys.version_info.minor}"
        raise RepldError(f"its code was compiled by Python {python}, and this kernel runs {here}; define it again")
    if source is not None:
        keep_source(filename, source)
    return _moved(marshal.loads(data), filename)


def keep_source(filename: str, source: str) -> None:
    linecache.cache[filename] = (len(source), None, [line + "\n" for line in source.split("\n")], filename)


def _moved(old: CodeType, filename: str) -> CodeType:
    constants = tuple(_moved(each, filename) if type(each) is CodeType else each for each in old.co_consts)
    return old.replace(co_filename=filename, co_consts=constants)


def function(body: CodeType, module: str, closure: tuple[CellType, ...] | None) -> FunctionType:
    return FunctionType(body, vars(importlib.import_module(module)), None, None, closure)


def cell() -> CellType:
    return CellType()


def set_attributes(target: object, attributes: dict[str, Any]) -> None:
    for name, value in attributes.items():
        setattr(target, name, value)


def empty_class(make: Callable[..., type], arguments: tuple[Any, ...], bases: tuple[type, ...]) -> type:
    """What the cells' `__init_subclass__` hooks did is in the save already, so they do not run again."""
    hook = "__init_subclass__"
    ancestors = {each for base in bases for each in base.__mro__ if each.__module__ == "__main__"}
    hooks = {each: vars(each)[hook] for each in ancestors if hook in vars(each)}
    try:
        for each in hooks:
            type.__delattr__(each, hook)
        return make(*arguments)
    finally:
        for each, original in hooks.items():
            type.__setattr__(each, hook, original)


def fill_class(kind: Any, saved: tuple[Callable[[type, Any], object], Any, dict[str, dict[str, Any]]]) -> None:
    set_state, state, members = saved
    set_state(kind, state)
    for name, attributes in members.items():
        vars(kind[name]).update(attributes)


def exception(kind: type[BaseException], arguments: tuple[Any, ...]) -> BaseException:
    return kind.__new__(kind, *arguments)


def type_alias(name: str, value: object, parameters: tuple[Any, ...]) -> object:
    return vars(typing)["TypeAliasType"](name, value, type_params=parameters)


def module(name: str) -> object:
    return importlib.import_module(name)


def cached_function(wrapped: Callable[..., Any], parameters: dict[str, Any]) -> object:
    return functools.lru_cache(**parameters)(wrapped)


def cached_property(getter: Callable[[Any], Any], name: str | None) -> object:
    made = functools.cached_property(getter)
    made.attrname = name
    return made


def array_view(base: Any, dtype: Any, shape: tuple[int, ...], offset: int, strides: tuple[int, ...]) -> object:
    return importlib.import_module("numpy").ndarray(shape, dtype, base, offset, strides)


def array_as(array: Any, dtype: Any) -> object:
    return array.view(dtype)


def polars_series(table: Any) -> object:
    return importlib.import_module("polars").from_arrow(table, rechunk=False).to_series()


def tensor(data: Any, dtype: Any, shape: tuple[int, ...]) -> object:
    return importlib.import_module("torch").from_numpy(data).view(dtype).reshape(shape)


def join_pieces(whole: Any, columns: tuple[list[list[object]], ...]) -> None:
    items = [chain.from_iterable(pieces) for pieces in columns]
    if type(whole) is dict:
        whole.update(zip(*items, strict=True))
    else:
        whole.extend(*items)


def piece(data: bytearray, outside: list[object]) -> object:
    unpickler = _PieceUnpickler(io.BytesIO(data))
    unpickler.outside = outside
    data.clear()  # the main unpickler keeps it until all pieces have loaded
    return unpickler.load()


def outside_piece(position: int) -> object:
    """A piece's pickle names this for each object that it does not own. `piece` puts a look-up in its place."""
    raise RepldError("a piece was loaded without the objects that it shares")


class _PieceUnpickler(pickle.Unpickler):
    outside: list[object]

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return self.outside.__getitem__ if found is outside_piece else found


def named_tuple(kind: Any, fields: str, values: tuple[object, ...]) -> object:
    if " ".join(kind._fields) == fields:
        return tuple.__new__(kind, values)
    return kind(**dict(zip(fields.split(), values, strict=True)))


def marker(module: str, name: str) -> object:
    found = getattr(importlib.import_module(module), name, None)
    return found if type(found) is object else object()
