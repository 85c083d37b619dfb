from __future__ import annotations

import argparse
import asyncio

from repld_bridge import Bridge, serve_stdio


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-channels", action="store_true", help="push no events, and also serve the handshake-free protocol era"
    )


def run(arguments: argparse.Namespace) -> int:
    async def serve() -> None:
        async with Bridge(arguments.project, python=arguments.python, channels=not arguments.no_channels) as bridge:
            await serve_stdio(bridge)

    asyncio.run(serve())
    return 0
