"""Decides which tabs a pattern such as "*myapp.com*" names."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase


def short_id(target_id: str) -> str:
    return target_id[:8].lower()


def is_id(glob_or_id: str) -> bool:
    return bool(re.fullmatch(r"(?i)[0-9a-f]{8}|[0-9a-f]{32}", glob_or_id))


def names(glob_or_id: str, target_id: str, url: str) -> bool:
    return glob_or_id.lower() in (short_id(target_id), target_id.lower()) or matches(glob_or_id, url)


def matches(glob: str, url: str) -> bool:
    """`*` is the only wildcard.

    A search for "myapp.com" is not that app, so the query and the fragment count only if the glob has a piece of one.
    """
    if not re.search(r"[?#=&]", glob):
        url = re.split(r"[?#]", url, maxsplit=1)[0]
    return _fits(glob, url)


def holds(piece: str, url: str) -> bool:
    return _fits(f"*{piece}*", url)


def origin_of(url: str) -> str:
    found = re.match(r"([a-z][a-z0-9+.-]*://)(?:[^/?#]*@)?([^/?#]*)", url)
    return found[1] + found[2] if found else ""


def _fits(glob: str, url: str) -> bool:
    return fnmatchcase(url.lower(), glob.lower().replace("[", "[[]").replace("?", "[?]"))
