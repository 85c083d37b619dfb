"""The least that a server on the `mcp` SDK can be: the floor for the bridge's start-up and memory."""

import anyio
from mcp.server.lowlevel.server import Server
from mcp.server.stdio import stdio_server


async def serve() -> None:
    server = Server("bare")
    async with stdio_server() as (read, write):
        await server.run(read, write, server.create_initialization_options())


if __name__ == "__main__":
    anyio.run(serve)
