"""Masks values that come with their labels: variables, headers, and data as JSON has it."""

from __future__ import annotations

import re
from typing import Any

from repld_kernel.masking.labels import Kind, is_secret_name, kind_of
from repld_kernel.masking.shapes import MASK, fits
from repld_kernel.masking.text import mask_within

# What a page has after the word "Password", and a form's error under that name, is a remark about it.
_HEADING = re.compile(r"[A-Z][a-z]+(?: .*|:)?")
_REMARK = re.compile(r"[A-Z][a-z]*,?(?: (?:[^\W\d_]+|\d{1,4})[,.?!:]?)+")


def mask(value: Any, label: str = "") -> Any:
    """A plain copy of `value` without its secrets.

    It reads text, bytes and integers, also inside dicts, lists and tuples. Anything else comes back as it is.
    """
    label = label[-200:]
    if isinstance(value, str):
        return _mask_string(value, label)
    if isinstance(value, bytes):
        return _mask_string(value.decode("latin-1"), label).encode("latin-1")
    if isinstance(value, dict):
        return _mask_fields(value, label)
    if isinstance(value, list | tuple):
        is_pair = len(value) == 2 and isinstance(value[0], str) and is_secret_name(value[0])
        items = [mask(value[0]), mask(value[1], value[0])] if is_pair else [mask(each, label) for each in value]
        return items if isinstance(value, list) else tuple(items)
    if type(value) is int and kind_of(label) in (Kind.PASSWORD, Kind.CODE) and value > 99:
        return MASK
    return value


def holds_secret(value: Any, label: str = "") -> bool:
    """Whether `mask` would hide any of it."""
    return bool(mask(value, label) != value) if isinstance(value, str | bytes | int | dict | list | tuple) else False


def _mask_fields(fields: dict[Any, Any], label: str) -> dict[Any, Any]:
    # Everything in `passwords` is one, apart from the fields that describe it.
    inherited = label if is_secret_name(label) else ""
    shown = {}
    for key, each in fields.items():
        name = key if isinstance(key, str) else ""
        if name == "value" and "httpOnly" in fields:
            name = "session_cookie"
        elif name == "value" and isinstance(called := fields.get("name", fields.get("key")), str):
            name = called if is_secret_name(called) else inherited or name
        elif inherited and kind_of(name[-200:]) in (Kind.UNKNOWN, Kind.DOUBTFUL) and name not in ("domain", "user"):
            name = inherited
        shown[key] = mask(each, name)
    return shown


def _mask_string(text: str, label: str) -> str:
    """A header keeps what a reader needs to imitate the request: the cookies' names, or the scheme."""
    header = label.lower()
    if header == "cookie" and "=" in text:
        return "; ".join(_cookie_name(pair) + MASK for pair in text.split(";"))
    if header == "set-cookie":
        return "\n".join(_cookie_name(line) + MASK for line in text.splitlines())
    if header.endswith("authorization") and (scheme := re.match(r"(?i)(basic|bearer|digest|token) (?=\S)", text)):
        return scheme[0] + MASK
    kind = kind_of(label)
    if kind is Kind.PASSWORD and (_HEADING.fullmatch(label) or text.endswith(".")) and _REMARK.fullmatch(text.strip()):
        return mask_within(text)
    if kind is Kind.TOKEN and " " in text and (within := mask_within(text)) != text:
        return within
    return MASK if fits(text.strip(), kind) else mask_within(text)


def _cookie_name(pair: str) -> str:
    found = re.match(r"\s*([\w.-]+=)(?!=|$)", pair)
    return found[1] if found else ""
