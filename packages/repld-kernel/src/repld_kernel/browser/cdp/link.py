"""The kernel's one connection to Chrome: which browser it is to, and how it stands."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Awaitable, Callable
from pathlib import Path

from repld_kernel.browser.cdp import discovery
from repld_kernel.browser.cdp.connection import ENDED_ADVICE, Connection, connect
from repld_kernel.browser.errors import BrowserError

Choice = Callable[[], list[discovery.Endpoint]]


class Link:
    def __init__(self, on_connect: Callable[[Connection], Awaitable[None]]) -> None:
        self.connection: Connection | None = None
        self.lost: str | None = None
        """The address of a browser that went away by itself, until the next connect or disconnect."""
        self._on_connect = on_connect
        self._chosen: Choice = lambda: discovery.candidates(os.environ)
        self._connecting = asyncio.Lock()

    async def connect(self, port: int | None = None, profile: str | os.PathLike[str] | None = None) -> Connection:
        """A browser that was named stays the choice, so that no later call strays into another one."""
        if port is not None and profile is not None:
            raise BrowserError("Give connect() a port or a profile, not both.")
        async with self._connecting:
            if port is not None:
                endpoint = discovery.on_port(port, "The port")
                await self._switch_to(lambda: [endpoint])
            elif profile is not None:
                folder = Path(profile).expanduser().absolute()
                await self._switch_to(lambda: [_announced(folder)])
            return self.connection or await self._switch_to(self._chosen)

    def connected(self) -> Connection:
        if self.connection is None:
            raise BrowserError(ENDED_ADVICE)
        return self.connection

    async def _switch_to(self, chosen: Choice) -> Connection:
        endpoints = chosen()
        if self.connection is None or self.connection.endpoint.port != endpoints[0].port:
            await self._on_connect(await connect(endpoints))
        self._chosen = chosen
        return self.connected()


def _announced(profile: Path) -> discovery.Endpoint:
    endpoint = discovery.announced(profile)
    if endpoint is None:
        raise BrowserError(
            f"{profile} has no readable {discovery.ANNOUNCEMENT}. Give the folder of --user-data-dir, "
            "and start its browser with --remote-debugging-port=0."
        )
    return endpoint
