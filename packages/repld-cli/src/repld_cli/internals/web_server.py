"""uvicorn's main loop and signal handler."""

import asyncio
from collections.abc import Callable
from types import FrameType

import uvicorn


class IdleServer(uvicorn.Server):
    """Sleeps between requests, and leaves what a signal does to `on_signal`."""

    def __init__(self, config: uvicorn.Config, on_signal: Callable[[int, FrameType | None], None]) -> None:
        super().__init__(config)
        self._on_signal = on_signal

    async def main_loop(self) -> None:
        """uvicorn's own wakes ten times a second, to see whether it should stop."""
        await asyncio.Event().wait()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._on_signal(sig, frame)
