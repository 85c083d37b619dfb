"""A tool's result, from a real value to text."""

from __future__ import annotations

import dataclasses
import enum
import json
import marshal
import os
import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set, ValuesView
from types import MemberDescriptorType, SimpleNamespace
from typing import Any

from repld_kernel.introspection import package_of

_PLAIN = {str, int, float, bool, type(None)}
_TABLE_PACKAGES = ("numpy", "pandas", "polars", "pyarrow", "torch")
_OBJECT_LEVELS = 4
_PICTURE_SIGNATURES = (b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff")


def result_text(value: object, render: Callable[[object], str]) -> str:
    """A string as it is, and data as JSON. `render` gives the text of anything else, and saves a picture."""
    if isinstance(value, str) or (text := _plain_json(value)) is None:
        if isinstance(data := _Flattener(render).flatten(value), str):
            return data
        text = json.dumps(data, ensure_ascii=False)
    # A preview would spell these controls out in a way that is not JSON.
    return re.sub(r"[\x7f-\x9f]", lambda found: f"\\u{ord(found[0]):04x}", text)


def _plain_json(value: object) -> str | None:
    """Several times faster than flattening, for a value that needs none."""
    try:
        marshal.dumps(value)  # type: ignore[arg-type]  # refuses a named tuple, whose names `json` would drop
        return json.dumps(value, ensure_ascii=False)
    except (TypeError, ValueError):
        return None


def _whole_table(value: Any) -> Any:
    """An array or a data frame as plain data, since its text leaves out all but a few rows. Otherwise None."""
    kind = type(value)
    if not (package := next((name for name in map(package_of, kind.__mro__) if name in _TABLE_PACKAGES), None)):
        return None
    if package == "pandas" and hasattr(kind, "itertuples"):
        only_counts = value.index.names == [None] and list(value.index) == list(range(len(value)))
        table = value if only_counts else value.reset_index(allow_duplicates=True)
        return {"columns": list(table.columns), "rows": list(table.itertuples(index=False, name=None))}
    if package == "pandas" and hasattr(kind, "items") and hasattr(kind, "to_frame"):  # a Series, whose index may repeat
        return dict(value.items()) if value.index.is_unique else list(value.items())
    if package == "polars" and hasattr(kind, "iter_rows"):
        return {"columns": value.columns, "rows": value.rows()}
    if package == "numpy" and hasattr(kind, "tolist") and value.dtype.kind in "mM":
        return value.astype(str).tolist()  # as they are, times would become counts of nanoseconds
    listed = next((getattr(value, name)() for name in ("tolist", "to_list", "to_pylist") if hasattr(kind, name)), None)
    return None if type(listed) is kind else listed


def _named_parts(value: Any) -> Collection[tuple[Any, Any]] | None:
    """The keys and values of a mapping, a record or a database's row. Otherwise None."""
    kind = type(value)
    if isinstance(value, Mapping):
        return list(value.items())
    if dataclasses.is_dataclass(kind):
        # `repr=False` is how a dataclass keeps a password out of sight.
        fields = ((each, getattr(value, each.name)) for each in dataclasses.fields(kind))
        return [(each.name, item if each.repr else _masked(item, each.name)) for each, item in fields]
    if issubclass(kind, Sequence) and (hasattr(kind, "_fields") or hasattr(kind, "keys")):
        return list(zip(value._fields if hasattr(kind, "_fields") else value.keys(), value, strict=True))
    return None


def _masked(value: Any, label: str = "") -> Any:
    from repld_kernel.masking import mask  # late: most results are plain data

    return mask(value, label)


class _PictureFile:
    """The content of a PNG or JPEG file, in a form that `pictures` knows."""

    def __init__(self, content: bytes) -> None:
        self._content = content

    def _repr_png_(self) -> bytes:
        return self._content


class _Flattener:
    def __init__(self, render: Callable[[object], str]) -> None:
        self._render = render
        self._open: set[int] = set()
        self._levels = 0

    def flatten(self, value: Any) -> Any:
        kind = type(value)
        if kind in _PLAIN:
            return value
        if id(value) in self._open:
            return "<circular reference>"
        self._open.add(id(value))
        try:
            if kind is dict:
                return self._pairs(value.items())
            return self._items(value) if kind is list else self._other(value)
        finally:
            self._open.remove(id(value))

    def _items(self, items: Iterable[Any]) -> list[Any]:
        return [item if type(item) in _PLAIN else self.flatten(item) for item in items]

    def _pairs(self, pairs: Collection[tuple[Any, Any]]) -> Any:
        data = {
            key if type(key) is str else self._key(key): item if type(item) in _PLAIN else self.flatten(item)
            for key, item in pairs
        }
        # Two keys may read the same, and a list of pairs loses neither.
        return data if len(data) == len(pairs) else self._items(pairs)

    def _other(self, value: Any) -> Any:
        kind = type(value)  # mocks and proxies claim to have every attribute, and their classes do not
        if isinstance(value, enum.Enum):
            return self.flatten(value.value)
        if isinstance(value, str | int | float):
            return value
        if hasattr(kind, "_repr_png_") or hasattr(kind, "_repr_jpeg_"):
            return self._render(value)
        if hasattr(kind, "model_dump"):
            return self.flatten(value.model_dump(by_alias=True))
        if hasattr(kind, "__fields__") and hasattr(kind, "dict"):  # pydantic 1
            return self.flatten(value.dict(by_alias=True))
        if (whole := _whole_table(value)) is not None:
            return self.flatten(whole)
        if (pairs := _named_parts(value)) is not None:
            return self._pairs(pairs)
        if isinstance(value, list | tuple | Set | deque | range | ValuesView):
            return self._items(value)
        if isinstance(value, Iterator):  # one that an object holds, such as its open file, must not be used up
            return f"<{kind.__name__}>" if self._levels else self._items(value)
        return self._single(value)

    def _single(self, value: Any) -> Any:
        kind = type(value)
        if hasattr(kind, "isoformat"):
            return value.isoformat()
        if isinstance(value, os.PathLike) or kind.__module__ in ("decimal", "uuid", "datetime"):
            return str(value)
        if isinstance(value, bytes) and value.startswith(_PICTURE_SIGNATURES):
            return self._render(_PictureFile(value))
        if kind is SimpleNamespace or not any(
            vars(each).keys() & {"__repr__", "__str__"} for each in kind.__mro__[:-1]
        ):
            return self._fields(value)
        return self._render(value)

    def _fields(self, value: object) -> Any:
        """The public attributes of an object whose text would be only its address. No property is run.

        Nobody chose these for showing, so the secrets among them are masked.
        """
        kind = type(value)
        slots = [
            name for each in kind.__mro__ for name, slot in vars(each).items() if type(slot) is MemberDescriptorType
        ]
        held = {name: getattr(value, name) for name in slots if hasattr(value, name)} | getattr(value, "__dict__", {})
        public = {name: item for name, item in held.items() if not name.startswith("_")}
        # Objects tend to refer to their client, and through it to everything else.
        if not public or self._levels == _OBJECT_LEVELS:
            return f"<{kind.__name__}>"
        self._levels += 1
        data = {name: self._attribute(item) for name, item in public.items()}
        self._levels -= 1
        return _masked(data)

    def _attribute(self, value: object) -> Any:
        """The tool has run, and a part of its result that refuses to be read must not cost the rest."""
        try:
            return self.flatten(value)
        except Exception:
            return f"<{type(value).__name__}>"

    def _key(self, key: object) -> str:
        data = self.flatten(key)
        return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
