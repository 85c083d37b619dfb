from __future__ import annotations

import argparse
import asyncio

from repld_cli.dashboard.server import serve
from repld_kernel.client import find_project


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--print", action="store_true", help="only print the link; open no browser")
    parser.add_argument("--port", type=_port, default=0, help="the loopback port (default: any free one)")


def run(arguments: argparse.Namespace) -> int:
    project = find_project(arguments.project)
    asyncio.run(serve(project, arguments.python, arguments.kernel, arguments.port, opens_browser=not arguments.print))
    return 0


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number up to 65535")
    return int(text)
