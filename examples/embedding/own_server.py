"""An MCP server on stdio, with a tool of its own beside repld's: `python own_server.py`."""

import asyncio
from datetime import date

from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp_types import CallToolResult, ListToolsResult, TextContent, Tool

from repld_bridge import Bridge

TODAY = Tool(name="today", description="Today's date.", input_schema={"type": "object"})


def build_server(bridge: Bridge) -> Server:
    async def list_tools(context, params) -> ListToolsResult:
        return ListToolsResult(tools=[TODAY, *await bridge.list_tools()])

    async def call_tool(context, params) -> CallToolResult:
        if params.name == TODAY.name:
            return CallToolResult(content=[TextContent(text=date.today().isoformat())])
        return await bridge.call_tool(params.name, params.arguments)

    return Server("almanac", instructions=bridge.instructions(), on_list_tools=list_tools, on_call_tool=call_tool)


async def main() -> None:
    async with Bridge(channels=False) as bridge, stdio_server() as (read, write):
        server = build_server(bridge)
        await server.run(read, write, server.create_initialization_options())


if __name__ == "__main__":
    asyncio.run(main())
