from __future__ import annotations

import argparse
import asyncio
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from repld_kernel.browser.cdp import discovery
from repld_kernel.browser.cdp.connection import connect
from repld_kernel.errors import RepldError

_PROGRAMS = (
    "google-chrome",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
)
_START_SECONDS = 60
_STOP_SECONDS = 15


def configure(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--headless", action="store_true", help="show no window")
    choice.add_argument("--stop", action="store_true", help="close the browser that this command started")


def run(arguments: argparse.Namespace) -> int:
    profile = discovery.own_profile(os.environ)
    running = _running(profile)
    if arguments.stop:
        if running:
            asyncio.run(_stop(running, profile))
        print("Closed repld's browser." if running else "repld's browser is not running.")
        return 0
    endpoint = running or _start(profile, arguments.headless)
    print(f"{'A browser is already running' if running else 'Started a browser'} at {endpoint.address}.")
    print(f"Its logins last in {profile}. `repld browser --stop` closes it.")
    if os.environ.get("REPLD_CHROME_PORT"):
        print("REPLD_CHROME_PORT is set, and a kernel that has it looks only there.")
    return 0


def _running(profile: Path) -> discovery.Endpoint | None:
    endpoint = discovery.announced(profile)
    with suppress(OSError):
        if endpoint and discovery.ask_path(endpoint.port) == endpoint.path:
            return endpoint
    return None


def _start(profile: Path, headless: bool) -> discovery.Endpoint:
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    if program is None:
        raise RepldError("Neither Chrome nor Chromium is on PATH. Install one, and run this again.")
    if sys.platform == "linux" and not (headless or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise RepldError("There is no display for a window. Run `repld browser --headless`.")
    # Port 0 would make Chrome tell sites that it is automated, and some then refuse a login.
    port = _free_port()
    flags = [
        f"--user-data-dir={profile}",
        f"--remote-debugging-port={port}",
        "--no-first-run",
        "--no-default-browser-check",
    ]
    flags += ["--headless", "--window-size=1280,900", "about:blank"] if headless else []
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []  # as root, Chrome starts only without its sandbox
    log = profile / "repld.log"
    try:
        profile.mkdir(0o700, parents=True, exist_ok=True)
        with log.open("wb") as output:
            process = subprocess.Popen(
                [program, *flags], stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
            )
    except OSError as error:
        raise RepldError(f"Cannot start {program} with the profile {profile}: {error}") from None

    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError):
            path = discovery.ask_path(port)
            # Chrome writes this file only for a port that it chose.
            (profile / discovery.ANNOUNCEMENT).write_text(f"{port}\n{path}", encoding="ascii")
            return discovery.Endpoint(port, path)
        time.sleep(0.05)
    process.kill()
    said = log.read_text(errors="replace").strip()[-600:]
    raise RepldError(f"{program} opened no debugging port. Close any window that uses {profile}. It said:\n{said}")


def _free_port() -> int:
    with socket.create_server((discovery.HOST, 0)) as server:
        return int(server.getsockname()[1])


async def _stop(endpoint: discovery.Endpoint, profile: Path) -> None:
    connection = await connect([endpoint])
    connection.browser.post("Browser.close")
    deadline = time.monotonic() + _STOP_SECONDS
    # Chrome holds this link until it has saved its cookies and let go of the profile.
    while (profile / "SingletonLock").is_symlink():
        if time.monotonic() > deadline:
            raise RepldError(f"The browser has not closed after {_STOP_SECONDS} s. A page may be asking to stay.")
        await asyncio.sleep(0.05)
    await connection.close()
    (profile / discovery.ANNOUNCEMENT).unlink(missing_ok=True)
