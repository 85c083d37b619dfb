"""Secrets that are known by where they came from, and so need no label where they turn up."""

from __future__ import annotations

import os
import posix
import re
from collections.abc import Iterator
from functools import lru_cache

from repld_kernel.masking.labels import Kind, kind_of
from repld_kernel.masking.shapes import Span, is_random

_MOST_PASSWORDS = 50

_passwords: tuple[str, ...] = ()  # replaced and never changed, since any thread reads it


def note_password(password: str) -> None:
    """A plain word, or a very short password, is passed over: hiding it in ordinary text would give it away."""
    global _passwords
    if len(password) >= 6 and not password.isalpha() and password not in _passwords:
        _passwords = (*_passwords, *{password, password.replace(" ", "+")})[-_MOST_PASSWORDS:]


def password_spans(text: str) -> Iterator[Span]:
    for password in _passwords:
        yield from _places(password, text)


def environment_spans(text: str) -> Iterator[Span]:
    """A hexadecimal key looks like a hash, but the variable that holds it has a name."""
    # `os.environ` keeps its variables in this dict, and is twenty times slower to read.
    for key in _keys_among(tuple(posix.environ.copy().items())):
        yield from _places(key, text)


@lru_cache(maxsize=1)
def _keys_among(variables: tuple[tuple[bytes, bytes], ...]) -> list[str]:
    pairs = ((kind_of(os.fsdecode(name)), os.fsdecode(value)) for name, value in variables)
    return [value for kind, value in pairs if kind not in (Kind.UNKNOWN, Kind.PUBLIC) and is_random(value)]


def _places(secret: str, text: str) -> list[Span]:
    """Not inside a longer word or number."""
    found = re.finditer(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", text) if secret in text else ()
    return [each.span() for each in found]
