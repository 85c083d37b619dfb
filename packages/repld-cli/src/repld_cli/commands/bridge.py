from __future__ import annotations

import argparse
import asyncio

from repld_bridge import Bridge, serve_stdio
from repld_cli.arguments import seconds


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-channels", action="store_true", help="push no events, and also serve the handshake-free protocol era"
    )
    parser.add_argument(
        "--reply-within",
        type=seconds,
        metavar="SECONDS",
        help="answer every call by then, while its task runs on (default: 50, or what the host is known to allow)",
    )


def run(arguments: argparse.Namespace) -> int:
    async def serve() -> None:
        async with Bridge(arguments.project, python=arguments.python, channels=not arguments.no_channels) as bridge:
            await serve_stdio(bridge, reply_within=arguments.reply_within)

    asyncio.run(serve())
    return 0
