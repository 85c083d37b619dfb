"""The secrets that this kernel was given, by a human or an `env-file`, and their removal from whatever it records."""

from __future__ import annotations

import itertools
import json
import operator
import re
from contextlib import suppress
from mmap import mmap
from typing import Any

# Not valid as code, so an export can tell that a cell was masked.
MASK = "[a secret]"
_MASK_BYTES = MASK.encode()
# Masking anything shorter would garble ordinary output, and so give the secret away.
SHORTEST_CHARS = 4
# A table or a summary may have cut a secret short. Less of it than this is likelier to be some other word.
_TELLING_BYTES = 6
_ELLIPSES = (b"...", "…".encode())


class _Register:
    """Never changed, only replaced, so that any thread may read it without a lock."""

    def __init__(self, values: tuple[str, ...]) -> None:
        self.values = values
        self.spellings_of = {
            value: {each.encode(errors="surrogatepass") for each in _spellings(value.strip())} for value in values
        }
        encoded = {each for spellings in self.spellings_of.values() for each in spellings}
        self.spellings = sorted(encoded, key=len, reverse=True)
        self.pattern = re.compile(b"|".join(map(re.escape, self.spellings)))
        self.beginning = re.compile(b"|".join({re.escape(each[:SHORTEST_CHARS]) for each in encoded}))

    def mask(self, data: bytes) -> bytes:
        if any(map(data.__contains__, self.spellings)):  # far quicker than the pattern
            data = self.pattern.sub(_MASK_BYTES, data)
        if any(ellipsis in data for ellipsis in _ELLIPSES):
            for secret in self.spellings:
                data = _mask_starts(data, secret)
        return data


_register: _Register | None = None
_shared: mmap | None = None


def remember(*secrets: str) -> None:
    global _register
    if new := {secret for secret in secrets if len(secret.strip()) >= SHORTEST_CHARS}.difference(values()):
        _register = _Register((*values(), *new))
        if _shared is not None:
            with suppress(ValueError):  # it is full
                _shared.write(json.dumps([*new]).encode() + b"\n")


def share_through(memory: mmap) -> None:
    """Copy each secret there, for the keeper, which saves the output that the kernel could not read."""
    global _shared
    _shared = memory


def learn_from(memory: mmap) -> None:
    *lines, _ = memory[: memory.find(b"\0", 0)].split(b"\n")
    remember(*(secret for line in lines for secret in json.loads(line)))


def values() -> tuple[str, ...]:
    return _register.values if _register else ()


def found_in(data: bytes | bytearray) -> set[str]:
    known = _register.spellings_of if _register else {}
    return {value for value, spellings in known.items() if any(map(data.__contains__, spellings))}


def begins_in(buffer: mmap, data: bytes) -> bool:
    """A quick test of whether writing `data` to `buffer` would put a secret's first four bytes there."""
    if _register is None:
        return False
    end = buffer.tell()
    return _register.beginning.search(buffer[end - SHORTEST_CHARS : end] + data) is not None


def spoils(buffer: mmap, data: bytes) -> bool:
    """Whether writing `data` to `buffer` would put a secret there, or leave it ending in four bytes or more of one."""
    if not begins_in(buffer, data):
        return False
    end = buffer.tell()
    joined = buffer[end - SHORTEST_CHARS : end] + data
    masked, unfinished = mask_stream(joined)
    return masked + unfinished != joined or len(unfinished) >= SHORTEST_CHARS


def mask(text: str) -> str:
    if _register is None:
        return text
    return _register.mask(text.encode(errors="surrogatepass")).decode(errors="surrogatepass")


def mask_within(data: Any) -> Any:
    """The values of JSON data."""
    if _register and isinstance(data, dict):
        return {key: mask_within(value) for key, value in data.items()}
    if _register and isinstance(data, list):
        return [mask_within(value) for value in data]
    return mask(data) if isinstance(data, str) else data


def mask_stream(data: bytes) -> tuple[bytes, bytes]:
    """`data` masked, and split before an end that the next write could complete to a secret."""
    if _register is None:
        return data, b""
    data = _register.mask(data)
    cut = min(_unfinished_at(data, secret) for secret in _register.spellings)
    return data[:cut], data[cut:]


def _mask_starts(data: bytes, secret: bytes) -> bytes:
    start, rest = secret[:_TELLING_BYTES], secret[_TELLING_BYTES:]
    pieces = data.split(start)
    for number, piece in enumerate(pieces[1:], 1):
        after = piece[sum(itertools.takewhile(bool, map(operator.eq, piece, rest))) :]
        pieces[number] = _MASK_BYTES + after if after.startswith(_ELLIPSES) else start + piece
    return b"".join(pieces)


def _unfinished_at(data: bytes, secret: bytes) -> int:
    start = max(len(data) - len(secret), -1)
    while (start := data.find(secret[0], start + 1)) >= 0:
        if secret.startswith(data[start:]):
            return start
    return len(data)


def _spellings(secret: str) -> set[str]:
    """As it is, and as a repr, JSON, HTML, a URL or a one-line summary would write it."""
    raw = secret.encode(errors="backslashreplace")
    quoted = re.sub(rb"[^\w.~-]", lambda found: b"%%%02X" % found[0][0], raw).decode()
    markup = secret.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return {
        secret,
        " ".join(secret.split()),
        repr(secret)[1:-1],
        repr(secret + '"')[1:-2],  # within a text that has both kinds of quote
        repr(raw)[2:-1],
        json.dumps(secret)[1:-1],
        json.dumps(secret, ensure_ascii=False)[1:-1],
        markup,
        markup.replace('"', "&quot;").replace("'", "&#x27;"),
        quoted,
        quoted.replace("%20", "+"),
        quoted.replace("%2F", "/"),
    }
