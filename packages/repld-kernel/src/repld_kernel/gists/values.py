"""A tool's result, from a real value to text."""

from __future__ import annotations

import dataclasses
import enum
import json
import os
import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Set, ValuesView
from types import MemberDescriptorType, SimpleNamespace
from typing import Any

_OBJECT_LEVELS = 4
_PICTURE_SIGNATURES = (b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff")


def result_text(value: object, render: Callable[[object], str]) -> str:
    """A string as it is, and data as JSON. `render` gives the text of anything else, and saves a picture."""
    data = _Flattener(render).flatten(value) if not isinstance(value, dict | list) else value
    if isinstance(data, str):
        return data
    try:
        text = json.dumps(data, ensure_ascii=False)
    except (TypeError, ValueError):  # it holds more than JSON data
        text = json.dumps(_Flattener(render).flatten(data), ensure_ascii=False)
    # A preview would spell these controls out in a way that is not JSON.
    return re.sub(r"[\x7f-\x9f]", lambda found: f"\\u{ord(found[0]):04x}", text)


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
        if isinstance(value, enum.Enum):
            return self.flatten(value.value)
        if isinstance(value, str | int | float | None):
            return value
        if id(value) in self._open:
            return "<circular reference>"
        self._open.add(id(value))
        data = self._compound(value)
        self._open.remove(id(value))
        return data

    def _compound(self, value: Any) -> Any:
        kind = type(value)  # mocks and proxies claim to have every attribute, and their classes do not
        if hasattr(kind, "_repr_png_") or hasattr(kind, "_repr_jpeg_"):
            return self._render(value)
        if isinstance(value, Mapping):
            data = {self._key(key): self.flatten(item) for key, item in value.items()}
            # Two keys may read the same, and pairs lose neither.
            return data if len(data) == len(value) else self.flatten(list(value.items()))
        if dataclasses.is_dataclass(kind):
            return {field.name: self.flatten(getattr(value, field.name)) for field in dataclasses.fields(kind)}
        if hasattr(kind, "model_dump"):
            return self.flatten(value.model_dump(by_alias=True))
        if hasattr(kind, "__fields__") and hasattr(kind, "dict"):  # pydantic 1
            return self.flatten(value.dict(by_alias=True))
        if isinstance(value, tuple) and hasattr(kind, "_asdict"):
            return self.flatten(kind._asdict(value))
        if isinstance(value, list | tuple | Set | deque | range | ValuesView | Iterator):
            return [self.flatten(item) for item in value]
        return self._single(value)

    def _single(self, value: Any) -> Any:
        kind = type(value)
        if hasattr(kind, "isoformat"):
            return value.isoformat()
        if isinstance(value, os.PathLike) or kind.__module__ in ("decimal", "uuid", "datetime"):
            return str(value)
        if kind.__module__ == "numpy" and hasattr(kind, "tolist") and type(listed := value.tolist()) is not kind:
            return self.flatten(listed)
        if isinstance(value, bytes) and value.startswith(_PICTURE_SIGNATURES):
            return self._render(_PictureFile(value))
        if kind is SimpleNamespace or not any(
            vars(each).keys() & {"__repr__", "__str__"} for each in kind.__mro__[:-1]
        ):
            return self._fields(value)
        return self._render(value)

    def _fields(self, value: object) -> Any:
        """The public attributes of an object whose text would be only its address. No property is run."""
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
        data = self.flatten(public)
        self._levels -= 1
        return data

    def _key(self, key: object) -> str:
        data = self.flatten(key)
        return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
