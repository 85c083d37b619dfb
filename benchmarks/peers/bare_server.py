"""The least that a server on the `mcp` SDK can be: the floor for the bridge's start-up and memory."""

import gc

import anyio


async def serve() -> None:
    gc.disable()  # as the bridge does while it imports
    from mcp.server.lowlevel.server import Server
    from mcp.server.stdio import stdio_server

    server = Server("bare")
    async with stdio_server() as (read, write):
        await server.run(read, write, server.create_initialization_options())


if __name__ == "__main__":
    anyio.run(serve)
