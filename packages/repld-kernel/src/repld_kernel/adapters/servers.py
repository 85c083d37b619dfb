"""Lets a cancel or a stop shut uvicorn down as Ctrl-C would. Interrupted, it would keep its port for good."""

from __future__ import annotations

import asyncio
import contextlib
import functools
from typing import Any

from repld_kernel.handle import Kernel
from repld_kernel.tasks.task import current_task


def adapt_uvicorn(kernel: Kernel, module: Any) -> None:
    original = module.Server.serve

    @functools.wraps(original)
    async def serve(server: Any, *args: Any, **kwargs: Any) -> None:
        if kernel.forked:
            await original(server, *args, **kwargs)
            return
        task = current_task.get()
        if task is not None and (task.done or task.run.future not in (None, asyncio.current_task())):
            task = None  # a background asyncio task, which its cell's cancel leaves alone

        def ask_to_exit() -> None:
            server.should_exit = True

        # Its signal handlers would outlive it, since the loop may be on another thread by then.
        server.capture_signals = contextlib.nullcontext
        with kernel.stoppable(task, ask_to_exit):
            try:
                await original(server, *args, **kwargs)
            finally:
                for listener in getattr(server, "servers", ()):
                    listener.close()
        if task is not None and task.cancelling:
            raise asyncio.CancelledError

    module.Server.serve = serve
