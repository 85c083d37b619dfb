"""Finds secrets by the names that they go under, and by a few shapes that give them away."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

MASK = "***"

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# Both match a name's words, in lower case and joined by spaces.
_SECRET = re.compile(
    r"(token|pass(word|wd|phrase|code)|secret|cookie|credential|authori[sz]ation|[cx]srf|jwt|sess(ion)? ?id)s?\b"
    r"|(api|access|private|session|subscription|auth) ?key\b"
)
_SECRET_IF_SIMPLE = re.compile(r"\b(auth|bearer|session|sess|sid|pass|pwd|otp|totp|pin|cvv|cvc|sig|signature)$")
_ABOUT_A_SECRET = re.compile(r"\b(type|count|length|expires|expiry|at|in|url|uri|endpoint)$|^access control ")

_LABEL = re.compile(r"""(?<![\w.%\[\]-])([\w.%\[\]-]{1,80}+)\\?["']? {0,3}[:=] {0,3}""")
_VALUE = re.compile(r"""\\"(.*?)\\"|"((?:[^"\\]|\\.)*+)|'((?:[^'\\]|\\.)*+)|\[([^\]]*+)|([^\s&"'<>{}]++)""")
_REST_OF_LINE = re.compile(r"""(?!["'\\\[{])([^\r\n]+)""")
_NAMED_FIELD = re.compile(r"""name=["']([\w.\[\]-]{1,80})["'](?:[^<>]{0,200}? (?:value|content)=["']|\r\n\r\n)""")
_FIELD_VALUE = re.compile(r"""(?<=")([^"]+)|(?<=')([^']+)|(?<=\n)([^\r\n]+)""")
_SHAPES = re.compile(
    r"(?<![\w-])(eyJ[\w-]{8,}+\.[\w-]++\.[\w-]*+)"
    r"|\b[Bb]earer ([\w.~+/=-]{8,})"
    r"|(?<![\w-])((?:sk[-_]|gh[pousr]_|github_pat_|xox[abp]-)[\w-]{24,})"
    r"|://[^\s/:@]*+:([^\s/@]++)@"
    r"|[?&#](?:code|key|ticket)=([\w.~%+/=-]{16,})"
)


def mask(value: Any, name: str = "") -> Any:
    """A plain copy of JSON-like data without its secrets. `name` is the field that holds it."""
    if isinstance(value, dict):
        inherited = name if _holds_secrets(name) else ""
        shown = {key: mask(each, _name_for(key, inherited)) for key, each in value.items()}
        if "value" in value and ("httpOnly" in value or is_secret(str(value.get("name", "")))):
            shown["value"] = mask(value["value"], "secret")
        return shown
    if isinstance(value, list):
        if len(value) == 2 and not name and isinstance(value[0], str) and is_secret(value[0]):  # a name and its value
            return [mask(value[0]), mask(value[1], value[0])]
        return [mask(each, name) for each in value]
    if isinstance(value, str):
        return _hide(value, name) if value and is_secret(name) else mask_text(value)
    counts = name.lower().endswith("s") and not name.lower().endswith("pass")
    return MASK if type(value) is int and is_secret(name) and not counts else value


def mask_text(text: str) -> str:
    """An address, a log line or a body of any format, without its secrets."""
    spans = [found.span(found.lastindex or 0) for found in _SHAPES.finditer(text)]
    if "=" in text or ":" in text:
        spans += _labelled_values(text, _LABEL) + _labelled_values(text, _NAMED_FIELD)
    pieces, position = [], 0
    for start, end in sorted(spans):
        if position <= start < end:
            pieces += [text[position:start], MASK]
        if start < end:
            position = max(position, end)
    return "".join([*pieces, text[position:]])


@lru_cache(maxsize=4096)
def is_secret(name: str) -> bool:
    return _holds_secrets(name) or bool(_SECRET_IF_SIMPLE.search(_words(name)))


@lru_cache(maxsize=4096)
def _holds_secrets(name: str) -> bool:
    """Whether everything inside a field of this name is secret too."""
    words = _words(name)
    return bool(_SECRET.search(words)) and not _ABOUT_A_SECRET.search(words)


def _words(name: str) -> str:
    return " ".join(_WORD.findall(re.sub(r"%[0-9A-Fa-f]{2}", " ", name[:200]))).lower()


def _name_for(key: object, inherited: str) -> str:
    # A cookie's name, domain and path are worth seeing, and `mask` knows its value.
    describes_cookie = inherited == "cookies" and key in ("name", "domain", "path", "sameSite", "priority")
    return str(key) if not inherited or describes_cookie else "secrets"


def _hide(secret: str, name: str) -> str:
    """Keeps what a reader needs to imitate the request: the cookies' names, or the scheme."""
    if name.lower() == "cookie":
        return "; ".join(_cookie_name(pair) + MASK for pair in secret.split(";"))
    if name.lower() == "set-cookie":
        return "\n".join(_cookie_name(line) + MASK for line in secret.splitlines())
    scheme = re.match(r"(?i)(basic|bearer|digest|token) ", secret) if name.lower().endswith("authorization") else None
    return (scheme[0] if scheme else "") + MASK


def _cookie_name(pair: str) -> str:
    found = re.match(r"\s*([\w.-]+=)(?!=|$)", pair)
    return found[1] if found else ""


def _labelled_values(text: str, labels: re.Pattern[str]) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for label in labels.finditer(text):
        if not is_secret(label[1]) or (spans and label.end() < spans[-1][1]):
            continue
        if labels is _NAMED_FIELD:
            value = _FIELD_VALUE.match(text, label.end())
        else:
            is_header = label[1].lower().endswith(("cookie", "authorization")) and ":" in label[0]
            value = (_REST_OF_LINE.match(text, label.end()) if is_header else None) or _VALUE.match(text, label.end())
        if value:
            spans.append(value.span(value.lastindex or 0))
    return spans
