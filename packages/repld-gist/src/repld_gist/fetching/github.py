"""Downloads a gist's Python files, and says what GitHub's refusals mean."""

from __future__ import annotations

import base64
import binascii
import time
from dataclasses import dataclass, field
from urllib.parse import urljoin

from pydantic import BaseModel, ValidationError

from repld_gist.errors import GistError
from repld_gist.fetching.address import API, is_allowed
from repld_gist.fetching.transport import Reply, Transport
from repld_gist.files import declared_encoding
from repld_gist.source import MAX_BYTES

# The rest is room for the stamp.
FILE_BYTES = MAX_BYTES - 4096
LISTING_BYTES = 32_000_000
REDIRECTS = 5
API_VERSION = "2026-03-10"
_MOVED = (301, 302, 303, 307, 308)


class _File(BaseModel):
    size: int | None = None
    raw_url: str | None = None
    truncated: bool | None = None
    content: str | None = None
    encoding: str | None = None


class _Listing(BaseModel):
    files: dict[str, _File | None] = {}
    truncated: bool | None = None


@dataclass
class GitHub:
    transport: Transport
    token: str | None = field(default=None, repr=False)
    _token_refused: bool = False

    def python_files(self, url: str) -> dict[str, bytes]:
        try:
            listing = _Listing.model_validate_json(self._get(url, "GitHub's answer", LISTING_BYTES))
        except ValidationError:
            raise GistError(f"{url} did not answer with a gist. Check for a proxy, or try again later.") from None
        if listing.truncated:
            raise GistError("The gist has more files than GitHub will list. Fetch one file by its raw URL.")
        files = {name: file for name, file in listing.files.items() if file and name.endswith(".py")}
        if not files:
            names = ", ".join(map(repr, list(listing.files)[:10])) or "none"
            raise GistError(f"The gist has no .py file (it has {names}). Give a file's raw URL, with --name.")
        return {name: self._content(name, file) for name, file in files.items()}

    def raw_file(self, url: str, name: str) -> bytes:
        return self._get(url, repr(name) if name else "The file", FILE_BYTES)

    def _content(self, name: str, file: _File) -> bytes:
        _check_size(repr(name), file.size or 0, FILE_BYTES)
        if file.truncated or file.content is None:
            if not file.raw_url:
                raise GistError(f"GitHub did not send {name!r}. Fetch it by its raw URL.")
            return self.raw_file(file.raw_url, name)
        try:
            if file.encoding == "base64":
                data = base64.b64decode("".join(file.content.split()), validate=True)
            else:
                # The API sends text, and Python will read the file by its coding line.
                data = file.content.encode(declared_encoding(file.content.encode()).removesuffix("-sig"))
        except (binascii.Error, SyntaxError, ValueError, LookupError) as error:
            raise GistError(f"{name!r} could not be decoded: {error}. Fetch it by its raw URL.") from None
        _check_size(repr(name), len(data), FILE_BYTES)
        return data

    def _get(self, url: str, what: str, most_bytes: int) -> bytes:
        for _ in range(REDIRECTS + 1):
            if not is_allowed(url):
                raise GistError(f"GitHub pointed to {url[:200]!r}, which is not a gist's origin. Nothing was fetched.")
            reply = self._request(url, most_bytes + 1)
            if reply.status == 200:
                _check_size(what, len(reply.body), most_bytes)
                return reply.body
            if reply.status not in _MOVED or "location" not in reply.headers:
                raise GistError(self._explain(url, reply))
            url = _follow(url, reply.headers["location"])
        raise GistError(f"GitHub redirected more than {REDIRECTS} times. Try again later.")

    def _request(self, url: str, most_bytes: int) -> Reply:
        headers = self._headers(url)
        reply = self.transport(url, headers, most_bytes)
        # Gists need no token, and one that has expired or was issued to a workflow is refused.
        if "Authorization" in headers and reply.status in (401, 403) and not _is_limited(reply):
            self._token_refused = True
            return self.transport(url, self._headers(url), most_bytes)
        return reply

    def _headers(self, url: str) -> dict[str, str]:
        headers = {"User-Agent": "repld-gist"}
        if url.startswith(API):
            headers |= {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": API_VERSION}
            if self.token and not self._token_refused:
                if not (self.token.isascii() and self.token.isprintable()):
                    raise GistError("GITHUB_TOKEN is not a token: it has unprintable characters. Set it again.")
                headers["Authorization"] = f"Bearer {self.token}"
        return headers

    def _explain(self, url: str, reply: Reply) -> str:
        if reply.status == 404:
            return f"GitHub has nothing at {url} (404). Check the address; the gist may have been deleted."
        if reply.status == 410 and url.startswith(API):
            return (
                f"GitHub answered 410, as it does once it has retired a version of its API; repld asks for "
                f"{API_VERSION}. Upgrade repld, or fetch each file by its raw URL, which needs no API."
            )
        refused = " GitHub refused the token, so it was left out; renew GITHUB_TOKEN." * self._token_refused
        if _is_limited(reply):
            more = "" if self.token else ", or set GITHUB_TOKEN for a higher limit"
            return f"GitHub's rate limit is used up. Try again {_when(reply)}{more}.{refused}"
        return f"GitHub answered {reply.status} for {url}. Try again later.{refused}"


def _is_limited(reply: Reply) -> bool:
    used_up = "retry-after" in reply.headers or reply.headers.get("x-ratelimit-remaining") == "0"
    return reply.status == 429 or (reply.status == 403 and used_up)


def _follow(url: str, location: str) -> str:
    try:
        return urljoin(url, location)
    except ValueError:
        return location


def _when(reply: Reply) -> str:
    wait, reset = (reply.headers.get(name, "") for name in ("retry-after", "x-ratelimit-reset"))
    if wait.isdecimal():
        return f"in {wait} s"
    if reset.isdecimal():
        return f"in {max(int(reset) - int(time.time()), 0) // 60 + 1} min"
    return "later"


def _check_size(what: str, size: int, most_bytes: int) -> None:
    if size > most_bytes:
        raise GistError(f"{what} is over the limit of {most_bytes / 1e6:.0f} MB. Nothing was fetched.")
