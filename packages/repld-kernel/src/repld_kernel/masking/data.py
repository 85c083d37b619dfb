"""Masks values that come with their labels: variables, headers, and data as JSON has it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from repld_kernel.masking.formats import PRIVATE_JWK_FIELDS
from repld_kernel.masking.labels import Kind, is_secret_name, kind_of
from repld_kernel.masking.shapes import MASK, fits, is_remark
from repld_kernel.masking.text import mask_text

# What a page has after the word "Password", and a form's error under that name, is a remark about it.
_HEADING = re.compile(r"[A-Z][a-z]+(?: .*|:)?")
_LOGIN = re.compile(r"(?i).*(auth|login|cred(ential)?s)")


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
        items = list(map(mask, value, item_labels(value, label)))
        return items if isinstance(value, list) else tuple(items)
    if type(value) is int and kind_of(label) in (Kind.PASSWORD, Kind.CODE) and value > 99:
        return MASK
    return value


def holds_secret(value: Any, label: str = "") -> bool:
    """Whether `mask` would hide any of it."""
    return bool(mask(value, label) != value) if isinstance(value, str | bytes | int | dict | list | tuple) else False


def item_labels(items: Sequence[object], label: str) -> list[str]:
    """The label of each item of a list: the list's own, unless the item before it names it."""
    if len(items) == 2 and type(first := items[0]) is str:
        if is_secret_name(first):
            return ["", first]
        if _LOGIN.fullmatch(label):
            return [label, "password"]
    flags = [each if type(each) is str and each.startswith("--") and "=" not in each else "" for each in items]
    return [flag if is_secret_name(flag) else label for flag in ["", *flags][: len(items)]]


def _mask_fields(fields: dict[Any, Any], label: str) -> dict[Any, Any]:
    # Everything in `passwords` is one, apart from the fields that describe it.
    inherited = label if is_secret_name(label) else ""
    shown: dict[Any, Any] = {}
    for key, each in fields.items():
        name = key if isinstance(key, str) else ""
        if name == "value" and "httpOnly" in fields:
            name = "session_cookie"
        elif name in PRIVATE_JWK_FIELDS and "kty" in fields:
            name = "private_key"
        elif name.lower() == "value":
            called = (fields.get(field) for field in ("name", "key", "label", "Name", "Key"))
            name = next((it for it in called if isinstance(it, str) and is_secret_name(it)), inherited or name)
        elif inherited and kind_of(name[-200:]) in (Kind.UNKNOWN, Kind.DOUBTFUL) and name != "domain":
            name = inherited
        shown_key = mask_text(key, is_id=True) if isinstance(key, str) else key
        shown[f"{shown_key} {len(shown) + 1}" if shown_key in shown else shown_key] = mask(each, name)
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
    kind = Kind.CODE if header == "code" and len(text) == 6 and text.isdigit() else kind_of(label)
    if kind is Kind.PASSWORD and (_HEADING.fullmatch(label) or text.endswith(".")) and is_remark(text.strip()):
        return mask_text(text)
    if kind is Kind.TOKEN and " " in text and (within := mask_text(text)) != text:
        return within
    return MASK if fits(text.strip(), kind) else mask_text(text, is_id=kind is Kind.PUBLIC)


def _cookie_name(pair: str) -> str:
    found = re.match(r"\s*([\w.-]+=)(?!=|$)", pair)
    return found[1] if found else ""
