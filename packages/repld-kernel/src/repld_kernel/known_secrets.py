"""The secrets that a human has given this kernel, and their removal from whatever it records."""

from __future__ import annotations

import json
import re
from typing import Any

MASK = "[secret]"
# Masking anything shorter would garble ordinary output, and so give the secret away.
SHORTEST_CHARS = 4


class _Register:
    """Never changed, only replaced, so that any thread may read it without a lock."""

    def __init__(self, values: tuple[str, ...], spellings: set[str]) -> None:
        self.values = values
        self.spellings = sorted(spellings, key=len, reverse=True)
        self.encoded = [each.encode(errors="backslashreplace") for each in self.spellings]
        self.in_text = re.compile("|".join(map(re.escape, self.spellings)))
        self.in_bytes = re.compile(b"|".join(map(re.escape, self.encoded)))


_register: _Register | None = None


def remember(secret: str) -> None:
    global _register
    if len(secret.strip()) >= SHORTEST_CHARS and secret not in values():
        earlier = _register.spellings if _register else []
        _register = _Register((*values(), secret), {*earlier, *_spellings(secret.strip())})


def values() -> tuple[str, ...]:
    return _register.values if _register else ()


def occurs_in(data: bytes | bytearray | memoryview) -> bool:
    return _register is not None and _register.in_bytes.search(data) is not None


def mask(text: str) -> str:
    return _register.in_text.sub(MASK, text) if _register else text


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
    data = _register.in_bytes.sub(MASK.encode(), data)
    cut = min(_unfinished_at(data, secret) for secret in _register.encoded)
    return data[:cut], data[cut:]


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
