from __future__ import annotations

import argparse

from repld_cli.terminal import say
from repld_gist import catalog, linking
from repld_kernel.client import find_project
from repld_kernel.records.preview import clean


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="a linked gist")
    parser.add_argument("--stale", action="store_true", help="remove every link whose file is gone")


def run(arguments: argparse.Namespace) -> int:
    if not arguments.names and not arguments.stale:
        say("Name a linked gist, or pass --stale.")
        return 2
    project = find_project(arguments.project)
    stale = catalog.scan(project).stale if arguments.stale else {}
    removed = linking.remove(project, [*arguments.names, *stale])
    for name, path in removed.items():
        print(clean(f"Unlinked {name} from {path}."))
    if not removed:
        print("No link is stale.")
    return 0
