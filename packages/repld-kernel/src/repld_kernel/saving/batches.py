"""Gathers names that were made by the thousand, as by `globals().update`, into dicts that are each saved as one value.

A variable of its own costs a save some hundred microseconds, and one in a batch about one.
"""

from __future__ import annotations

from collections.abc import Collection
from itertools import compress, filterfalse
from typing import Any

from repld_kernel import masking

_FEW = 5000
_SIZE = 20_000
_WITHOUT_DIGITS = str.maketrans("", "", "0123456789")


def take_from(variables: dict[str, Any], apart: Collection[str]) -> list[dict[str, Any]]:
    """Those in `apart` stay, and so do those that are named like secrets."""
    names = list(filterfalse(apart.__contains__, variables))
    labels = "\0".join(names).translate(_WITHOUT_DIGITS).split("\0")
    if len(names) <= _FEW or len(labels) != len(names):
        return []
    harmless = set(filterfalse(masking.is_secret_name, set(labels)))
    names = list(compress(names, map(harmless.__contains__, labels)))
    groups = (names[start : start + _SIZE] for start in range(0, len(names), _SIZE))
    return [dict(zip(group, map(variables.pop, group), strict=True)) for group in groups]


def title_of(batch: dict[str, Any]) -> str:
    first, last = next(iter(batch)), next(reversed(batch))
    return first if len(batch) == 1 else f"{first} … {last}"


def halves(batch: dict[str, Any]) -> list[dict[str, Any]]:
    """It empties `batch`."""
    second = dict(reversed([batch.popitem() for _ in range(len(batch) // 2)]))
    first = batch.copy()
    batch.clear()
    return [first, second]
