"""One HTTP request. Redirects are left to the caller, which checks where each one leads."""

from __future__ import annotations

import urllib.request
from collections.abc import Callable, Mapping
from http.client import HTTPException, IncompleteRead
from typing import NamedTuple
from urllib.parse import urlsplit

from repld_gist.errors import GistError

TIMEOUT_SECONDS = 30


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    """Names are in lower case."""
    body: bytes


Transport = Callable[[str, Mapping[str, str], int], Reply]
"""GETs a URL with these headers, and reads at most this many bytes."""


def send(url: str, headers: Mapping[str, str], most_bytes: int) -> Reply:
    # Not `build_opener`, whose handlers follow redirects and raise on a status.
    opener = urllib.request.OpenerDirector()
    for handler in (urllib.request.ProxyHandler, urllib.request.HTTPHandler, urllib.request.HTTPSHandler):
        opener.add_handler(handler())
    try:
        with opener.open(urllib.request.Request(url, headers=dict(headers)), timeout=TIMEOUT_SECONDS) as response:
            body = response.read(most_bytes)
            # A bounded read takes a dropped connection for the end of the body.
            if response.length and len(body) < most_bytes:
                raise IncompleteRead(body, response.length)
            return Reply(response.status, {name.lower(): value for name, value in response.headers.items()}, body)
    except (OSError, HTTPException, UnicodeError) as error:
        reason = getattr(error, "reason", error)
        raise GistError(
            f"The download from {urlsplit(url).netloc} failed: {reason}. Check the connection and try again."
        ) from None
