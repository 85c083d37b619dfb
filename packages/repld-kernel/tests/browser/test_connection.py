"""A stand-in for an everyday Chrome, which has no /json/version and asks its user about each connection."""

import json
from contextlib import asynccontextmanager

import pytest
from websockets.asyncio.server import serve

from repld_kernel.browser.cdp.connection import connect
from repld_kernel.browser.cdp.discovery import Endpoint
from repld_kernel.browser.errors import BrowserError, BrowserTimeout


@asynccontextmanager
async def everyday_chrome(*, consents):
    def screen(connection, request):
        if request.path != "/devtools/browser":
            return connection.respond(404, "")
        return None if consents else connection.respond(403, "")

    async def answer(socket):
        async for text in socket:
            if (message := json.loads(text))["method"] == "Answered":
                await socket.send(json.dumps({"id": message["id"], "result": message["params"]}))

    async with serve(answer, "127.0.0.1", 0, process_request=screen) as server:
        yield server.sockets[0].getsockname()[1]


async def test_a_stale_announcement_is_passed_over_and_an_unanswered_call_delays_no_other():
    async with everyday_chrome(consents=True) as port:
        connection = await connect([Endpoint(port, "/devtools/browser/stale"), Endpoint(port)])
        with pytest.raises(BrowserTimeout):
            await connection.browser.call("Ignored", 0.01)
        assert await connection.browser.call("Answered", n=1) == {"n": 1}
        await connection.close()


async def test_a_refusal_ends_the_search():
    async with everyday_chrome(consents=False) as refusing, everyday_chrome(consents=True) as other:
        with pytest.raises(BrowserError, match="refused the connection"):
            await connect([Endpoint(refusing), Endpoint(other)])
