"""One handler's parameters, as its annotations stand now."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from repld_gist.tools import PREFIX
from repld_gist.tools.shapes import ANY, Json, Record, Schema, tool_schema
from repld_kernel.errors import RepldError
from repld_kernel.gists.signatures import names, schemas
from repld_kernel.gists.signatures.annotations import Reader
from repld_kernel.gists.signatures.checking import Checker, Refusal

_FAULTS_SHOWN = 10


class Signature:
    """Reading it evaluates annotations, which is user code."""

    def __init__(self, tool: str, handler: Callable[..., Any], module: dict[str, Any]) -> None:
        self._tool = tool
        self._handler = handler
        declared = _as_declared(handler)
        namespace = getattr(inspect.unwrap(declared), "__globals__", module)
        self._parameters = names.parameters(declared)
        reader = Reader()
        fields, extra = {}, None
        for each in self._parameters:
            try:
                if each.kind is each.VAR_KEYWORD:
                    extra = ANY if each.annotation is each.empty else reader.shape(each.annotation, namespace)
                elif each.kind is not each.VAR_POSITIONAL:
                    hint = str if each.annotation is each.empty else each.annotation
                    fields[each.name] = reader.field(hint, each.default, namespace)
            except RepldError as error:
                raise RepldError(f"The parameter `{each.name}` of {tool} cannot be checked: {error}") from None
        self._shape = Record(fields, extra)
        self._definitions = reader.definitions

    def schema(self, source: str) -> Schema:
        """It leaves out the defaults that are text and not written in `source`, since those may be credentials."""
        return schemas.without_computed_text(tool_schema(self._shape, self._definitions), source)

    def bind(self, arguments: dict[str, Json]) -> Callable[[], Any]:
        """The handler, with these arguments checked and turned into the values that it asks for."""
        try:
            named = Checker(self._definitions).check(self._shape, arguments)
        except Refusal as refusal:
            faults = [f"`{'.'.join(map(str, path))[:80]}`: {text}" for path, text in refusal.faults[:_FAULTS_SHOWN]]
            raise ValueError(f"Bad arguments for {self._tool}: {'; '.join(faults)}.") from None
        except RecursionError:
            raise ValueError(f"Bad arguments for {self._tool}: they are nested too deeply.") from None
        first = [named.pop(each.name, each.default) for each in self._parameters if each.kind is each.POSITIONAL_ONLY]
        return functools.partial(self._handler, *first, **named)


def _as_declared(handler: Callable[..., Any]) -> Callable[..., Any]:
    """The function behind `wrapper(*args, **kwargs)`, for a decorator that did not use `functools.wraps`."""
    pending = [handler]
    if all(each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD) for each in names.parameters(handler)):
        for function in pending:
            if getattr(function, "__name__", "").startswith(PREFIX):
                return function
            for cell in getattr(function, "__closure__", None) or ():
                with suppress(ValueError):  # an empty cell
                    if inspect.isfunction(inner := cell.cell_contents) and inner not in pending:
                        pending.append(inner)
    return handler
