"""Framing, and the base class that turns a request's declaration into its encoding and its checks.

client: {"id": 1, "op": "GetTask", "args": {...}}    (no "id": no reply)
kernel: {"id": 1, "result": ...} or {"id": 1, "error": "..."}
kernel, unasked: {"event": ...}, {"retract": ...}, {"record": ...} or {"output": ...}
"""

import json
import os
from collections.abc import Iterator, Mapping
from types import UnionType
from typing import Any, ClassVar, Generic, TypeVar, dataclass_transform, get_args, get_origin

from repld_kernel import __version__, limits
from repld_kernel.errors import RepldError

# Raised only when old and new can no longer talk at all. A new operation, argument or reply field needs no new number.
VERSION = 2

Result = TypeVar("Result", covariant=True)

# ASCII escapes carry lone surrogates, which UTF-8 cannot.
_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def encode(message: Mapping[str, Any]) -> bytes:
    return (_to_json(message) + "\n").encode()


def decode(line: bytes | None) -> dict[str, Any]:
    """The message on one of `Lines`' lines."""
    if line is None:
        raise too_large()
    try:
        message = json.loads(line.decode())
    except (ValueError, RecursionError) as error:
        raise RepldError(f"The message is not valid JSON: {error}") from None
    if not isinstance(message, dict):
        raise RepldError("The message is not a JSON object.")
    return message


def not_in_this_kernel(what: str) -> RepldError:
    return RepldError(
        f"This kernel (repld-kernel {__version__}) has no {what}. If repld was upgraded while it ran, "
        "restart it to get the new code; all else works meanwhile."
    )


def too_large() -> RepldError:
    return RepldError(f"The message is over the limit of {limits.MESSAGE_BYTES:,} bytes. Pass large data in a file.")


def read_ready(fd: int, most: int = 65536) -> bytes | None:
    """What a non-blocking descriptor has: None if nothing yet, and no bytes once the other end has gone."""
    try:
        return os.read(fd, most)
    except BlockingIOError:
        return None
    except OSError:
        return b""


class Lines:
    """Splits a byte stream into lines. One over the limit is skipped, and reported as None."""

    def __init__(self, limit: int = limits.MESSAGE_BYTES) -> None:
        self._limit = limit
        self._partial = bytearray()
        self._skipping = False

    def feed(self, data: bytes) -> Iterator[bytes | None]:
        *complete, rest = data.split(b"\n")
        for line in complete:
            if self._partial:
                line = bytes(self._partial + line)
                self._partial.clear()
            if self._skipping:
                self._skipping = False
            elif line:
                yield line if len(line) <= self._limit else None
        if rest and not self._skipping:
            self._partial += rest
            if len(self._partial) > self._limit:
                self._partial.clear()
                self._skipping = True
                yield None


def _classes(annotation: Any) -> tuple[type, ...]:
    if isinstance(annotation, UnionType):
        return tuple(each for member in get_args(annotation) for each in _classes(member))
    return (int, float) if annotation is float else (get_origin(annotation) or annotation,)


@dataclass_transform(kw_only_default=True)
class Request(Generic[Result]):
    """An operation. A subclass's annotations are its arguments, and its parameter is the reply's type."""

    _fields: ClassVar[dict[str, tuple[type, ...]]] = {}
    _required: ClassVar[frozenset[str]] = frozenset()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls._fields = cls._fields | {name: _classes(hint) for name, hint in cls.__annotations__.items()}
        cls._required = frozenset(name for name in cls._fields if not hasattr(cls, name))

    def __init__(self, /, **arguments: Any) -> None:
        for name, value in arguments.items():
            if name not in self._fields:
                raise not_in_this_kernel(f"argument {name[:80]!r} for {type(self).__name__}")
            if not isinstance(value, self._fields[name]):
                raise RepldError(f"{type(self).__name__} has no argument {name!r} of type {type(value).__name__}.")
        if missing := self._required.difference(arguments):
            raise RepldError(f"{type(self).__name__} needs {', '.join(sorted(missing))}.")
        self.__dict__ = arguments

    def encode(self, request_id: int | None) -> bytes:
        """Arguments that have their default are left out, so an older kernel refuses only what it cannot do."""
        kind = type(self)
        given = {name: value for name, value in self.__dict__.items() if value != getattr(kind, name, ...)}
        line = encode({"id": request_id, "op": kind.__name__, "args": given})
        if len(line) > limits.MESSAGE_BYTES:
            raise too_large()
        return line
