from __future__ import annotations

import argparse
import json

from repld_cli.arguments import add_json_option
from repld_cli.terminal import print_table, wants_colour
from repld_kernel import manual


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("topic", nargs="?", help="the page to show (default: list them)")
    add_json_option(parser, "list the pages as JSON")


def run(arguments: argparse.Namespace) -> int:
    if arguments.topic is not None:
        _show(manual.read(arguments.topic))
    elif arguments.json:
        print(json.dumps(manual.topics()))
    else:
        print_table([("TOPIC", "PAGE"), *manual.topics().items()])
        print("\n`repld help TOPIC` shows a page, and `repld --help` lists the commands.")
    return 0


def _show(page: str) -> None:
    if not wants_colour():
        print(page, end="")
        return
    from rich.console import Console
    from rich.markdown import Markdown

    console = Console()
    console.print(Markdown(page, code_theme="ansi_dark", hyperlinks=False), width=min(console.width, 100))
