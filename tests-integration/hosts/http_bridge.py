"""Serves the project around the working directory over HTTP, since the conformance suite speaks no stdio."""

import asyncio
import sys

import uvicorn

from repld_bridge import Bridge


async def main(port):
    async with Bridge() as bridge:
        await uvicorn.Server(uvicorn.Config(bridge.server.streamable_http_app(), port=port, access_log=False)).serve()


asyncio.run(main(int(sys.argv[1])))
