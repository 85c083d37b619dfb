import asyncio
import os
import signal
import socket

import uvicorn
from prompt_toolkit.output import create_output

from repld_cli.internals.terminal_output import output_without_cursor_requests
from repld_cli.internals.web_server import IdleServer


def test_prompt_toolkit_still_heeds_enable_cpr(monkeypatch):
    ours, theirs = os.openpty()
    with open(ours), open(theirs, "w") as terminal:
        monkeypatch.setenv("TERM", "xterm")
        monkeypatch.delenv("PROMPT_TOOLKIT_NO_CPR", raising=False)
        monkeypatch.setattr("sys.stdout", terminal)
        assert create_output().responds_to_cpr
        assert not output_without_cursor_requests().responds_to_cpr


async def test_uvicorn_still_calls_the_methods_that_we_replace():
    looping, signals = asyncio.Event(), []

    class Observed(IdleServer):
        async def main_loop(self):
            looping.set()
            await super().main_loop()

    config = uvicorn.Config(lambda *_: None, lifespan="off", ws="none", log_config=None, interface="asgi3")
    server = Observed(config, lambda number, frame: signals.append(number))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        serving = asyncio.create_task(server.serve([listener]))
        await asyncio.wait_for(looping.wait(), 30)
        signal.getsignal(signal.SIGTERM)(signal.SIGTERM, None)
        serving.cancel()
        await asyncio.wait([serving])
        await server.shutdown()
    assert signals == [signal.SIGTERM] and not server.should_exit
