from __future__ import annotations

import argparse
import os

from repld_cli.commands.gist.shared import add_global_option, destination, register
from repld_gist.fetching import Transport, fetch, send
from repld_kernel.records.preview import clean


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("address", metavar="URL", help="a gist's URL or id, or the raw URL of one of its files")
    parser.add_argument("--name", help="save it under this name")
    parser.add_argument("--force", action="store_true", help="replace files that exist")
    add_global_option(parser)


def run(arguments: argparse.Namespace, transport: Transport = send) -> int:
    project, token = destination(arguments), os.environ.get("GITHUB_TOKEN", "").strip()
    paths = fetch(
        arguments.address, project, name=arguments.name, force=arguments.force, token=token, transport=transport
    )
    for path in paths:
        print(clean(f"Wrote {path}."))
    print("Nothing was run or installed. Read the code before you import it or call its tools.")
    register(project, paths)
    return 0
