"""Reads the ways in which people name a GitHub gist, and knows which origins are GitHub's."""

from __future__ import annotations

import re
from dataclasses import dataclass
from urllib.parse import quote, unquote, urlsplit

from repld_gist.errors import GistError

API = "https://api.github.com/gists/"
_PAGES = "https://gist.github.com/"
_RAW = "https://gist.githubusercontent.com/"

_ID = r"(?P<id>[0-9a-f]+)"
_USER = r"(?P<user>[a-z0-9][a-z0-9_-]*)"
_FLAGS = re.ASCII | re.IGNORECASE
# A user's name is tried last, so that `ID/COMMIT` is not read as `USER/ID`.
_PAGE_PATH = re.compile(rf"/(?:{_USER}/)??{_ID}(?:\.git)?(?:/(?P<commit>[0-9a-f]{{40}}))?/?", _FLAGS)
_RAW_PATH = re.compile(rf"/{_USER}/{_ID}/raw(?:/(?P<sha>[0-9a-f]{{40}}))?(?:/(?P<file>[^/]*))?", _FLAGS)


@dataclass(frozen=True)
class WholeGist:
    """Every file of a gist, by way of the API."""

    url: str
    source: str
    fragment: str = ""

    def points_at(self, filename: str) -> bool:
        """Whether the address ended in this file's anchor, `#file-name-py`, maybe with line numbers."""
        slug = re.sub(r"[^a-z0-9_]+", "-", filename.lower()).strip("-")
        return re.fullmatch(rf"file-{slug}(-L\d+(C\d+)?)*", self.fragment) is not None


@dataclass(frozen=True)
class RawFile:
    """One file. Its name is whatever the address says, and may be empty."""

    url: str
    filename: str

    @property
    def source(self) -> str:
        return self.url


def parse_address(text: str) -> WholeGist | RawFile:
    """URLs are rebuilt from the parts that were understood, so nothing else in `text` reaches a request or a file."""
    text = text.strip()
    if re.fullmatch(_ID, text, _FLAGS):
        return WholeGist(API + text, _PAGES + text)
    try:
        url = urlsplit(text if "://" in text else f"https://{text}")
    except ValueError:
        raise _refusal(text) from None
    origin = f"{url.scheme}://{url.netloc.lower()}/"
    if origin == _PAGES and (found := _PAGE_PATH.fullmatch(url.path)):
        revision = _joined(found["id"], found["commit"])
        return WholeGist(API + revision, _PAGES + _joined(found["user"], revision), url.fragment)
    if origin == _RAW and (found := _RAW_PATH.fullmatch(url.path)):
        filename = unquote(found["file"] or "")
        quoted = quote(filename, safe="", errors="replace")
        return RawFile(_RAW + _joined(found["user"], found["id"], "raw", found["sha"], quoted), filename)
    raise _refusal(text)


def is_allowed(url: str) -> bool:
    return url.startswith((API, _PAGES, _RAW))


def _joined(*parts: str | None) -> str:
    return "/".join(filter(None, parts))


def _refusal(text: str) -> GistError:
    return GistError(f"{text[:200]!r} is not a GitHub gist. Give a gist's id, or a URL under {_PAGES} or {_RAW}.")
