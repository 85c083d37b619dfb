"""Where a Chrome that takes DevTools connections may be, in the order to try."""

from __future__ import annotations

import http.client
import json
import os
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from repld_kernel.browser import limits
from repld_kernel.browser.errors import BrowserError

HOST = "127.0.0.1"
ANNOUNCEMENT = "DevToolsActivePort"

_DEFAULT_PORT = 9222
_LINUX_PROFILES = (
    "google-chrome",
    "google-chrome-beta",
    "google-chrome-unstable",
    "chromium",
    "BraveSoftware/Brave-Browser",
    "microsoft-edge",
)
_MACOS_PROFILES = (
    "Google/Chrome",
    "Google/Chrome Beta",
    "Google/Chrome Canary",
    "Chromium",
    "BraveSoftware/Brave-Browser",
    "Microsoft Edge",
)


class Endpoint(NamedTuple):
    port: int
    path: str | None = None
    """It names one run of the browser, so a stale file cannot lead to another that has taken the port."""

    @property
    def address(self) -> str:
        return f"{HOST}:{self.port}"


def candidates(environ: Mapping[str, str]) -> list[Endpoint]:
    if setting := environ.get("REPLD_CHROME_PORT", "").strip():
        return [on_port(setting, "REPLD_CHROME_PORT")]
    home = _home(environ)
    profiles = [
        own_profile(environ),
        *(_xdg(environ, "XDG_CONFIG_HOME", ".config") / name for name in _LINUX_PROFILES),
        home / "snap/chromium/common/chromium",
        *(home / "Library/Application Support" / name for name in _MACOS_PROFILES),
    ]
    return [*filter(None, map(announced, profiles)), Endpoint(_DEFAULT_PORT)]


def own_profile(environ: Mapping[str, str]) -> Path:
    """The profile of `repld browser`."""
    return _xdg(environ, "XDG_DATA_HOME", ".local/share") / "repld" / "chrome"


def on_port(port: object, name: str) -> Endpoint:
    if not (str(port).isdecimal() and 0 < int(str(port)) < 65536):
        raise BrowserError(f"{name} must be a number from 1 to 65535, not {port!r}.")
    return Endpoint(int(str(port)))


def announced(profile: Path) -> Endpoint | None:
    """What a profile's browser last announced. That browser may have ended since."""
    try:
        port, path = (profile / ANNOUNCEMENT).read_text(encoding="ascii").split()
        return on_port(port, "The port")._replace(path=path) if path.startswith("/") else None
    except (OSError, ValueError, BrowserError):
        return None


def ask_path(port: int) -> str:
    """The WebSocket path of the browser on a port. This blocks, and raises OSError if none is there."""
    try:
        with closing(http.client.HTTPConnection(HOST, port, timeout=limits.HANDSHAKE_SECONDS)) as server:
            server.request("GET", "/json/version")
            response = server.getresponse()
            if response.status == 404:  # debugging that was turned on at chrome://inspect
                return "/devtools/browser"
            return str(urlsplit(json.loads(response.read(65536))["webSocketDebuggerUrl"]).path)
    except (http.client.HTTPException, ValueError, KeyError, TypeError):
        raise ConnectionError("it is not a browser") from None


def _home(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("HOME") or Path.home())


def _xdg(environ: Mapping[str, str], name: str, default: str) -> Path:
    return Path(environ[name]) if os.path.isabs(environ.get(name, "")) else _home(environ) / default
