"""The shapes of the types that hold no others: scalars, literals and enums."""

from __future__ import annotations

import enum
import json
import os
from collections.abc import Callable, Sequence
from typing import Any

from repld_gist.tools.shapes import ANY, Choice, Json, Scalar, Shape
from repld_kernel.introspection import package_of

_BUILT_IN: dict[type, str] = {str: "str", int: "int", float: "float", bool: "bool", type(None): "none"}
# Known by name, so that none of these modules has to be imported.
_FROM_TEXT = {("uuid", "UUID"): "uuid", ("decimal", "Decimal"): "decimal"}
_FROM_TEXT |= {("pathlib", name): "path" for name in ("Path", "PurePath", "PosixPath", "PurePosixPath")}
_FROM_ISO_TEXT = {("datetime", name) for name in ("date", "time", "datetime")}


def scalar(kind: Any) -> Shape | None:
    if kind in _BUILT_IN:
        return Scalar(_BUILT_IN[kind])
    name = (package_of(kind), kind.__name__)
    if name in _FROM_ISO_TEXT:
        return Scalar(kind.__name__, build=kind.fromisoformat)
    return Scalar(_FROM_TEXT[name], build=kind) if name in _FROM_TEXT else None


def literal(options: Sequence[Any]) -> Shape:
    spellings = [_spelling(each) if isinstance(each, enum.Enum) else each for each in options]
    if not options or not all(map(_is_plain, spellings)):
        return ANY
    return Choice(tuple(spellings), build=_chooser(spellings, options))


def enumeration(kind: type[enum.Enum]) -> Shape:
    return literal(list(dict.fromkeys(kind.__members__.values())))


def as_default(value: object, shape: Shape) -> Json:
    """A default as JSON data, or `...` if it is none, or would contradict the shape's type."""
    value = _spelling(value) if isinstance(value, enum.Enum) else value
    value = os.fspath(value) if isinstance(value, os.PathLike) else value
    if isinstance(shape, Scalar) and shape.kind == "str" and not isinstance(value, str | None):
        return ...
    try:
        return json.loads(json.dumps(value, allow_nan=False, ensure_ascii=False).encode())
    except (TypeError, ValueError, RecursionError):
        return ...


def _spelling(member: enum.Enum) -> Json:
    """A member is listed by its value, unless the values are not JSON or only count the members, as `auto()` does."""
    values = [each.value for each in type(member)]
    counted = values == [2**n if isinstance(member, enum.Flag) else n + 1 for n in range(len(values))]
    return member.value if all(map(_is_plain, values)) and not counted else member.name


def _chooser(spellings: list[Json], options: Sequence[Any]) -> Callable[[Json], Any]:
    """A member is also taken by its other spelling, which the host may have from the source."""
    members = [each for each in options if isinstance(each, enum.Enum)]
    pairs = [*zip(spellings, options, strict=True), *((each.value, each) for each in members)]
    pairs += [(each.name, each) for each in members]

    def choose(given: Json) -> Any:
        for spelling, option in pairs:
            if _is_plain(spelling) and given == spelling and isinstance(given, bool) == isinstance(spelling, bool):
                return option
        # Accept an option's JSON text too, such as "1" for 1, since the keys of an object are always text.
        for spelling, option in pairs:
            if _is_plain(spelling) and given == json.dumps(spelling):
                return option
        raise ValueError(f"should be one of {json.dumps(spellings, ensure_ascii=False)[:500]}")

    return choose


def _is_plain(value: object) -> bool:
    return type(value) in _BUILT_IN
