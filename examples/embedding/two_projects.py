"""Serves two projects from one process, each to an MCP client in memory: `python two_projects.py FOLDER FOLDER`."""

import asyncio
import sys

from mcp import Client

from repld_bridge import Bridge


async def describe(project: str) -> str:
    async with Bridge(project) as bridge, Client(bridge.server) as client:
        reply = await client.call_tool("exec", {"code": "import os; print(os.getcwd())", "timeout": 30})
        return f"A kernel runs in {reply.content[0].text}"


async def main(projects: list[str]) -> None:
    print(*await asyncio.gather(*map(describe, projects)), sep="\n")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:]))
