from __future__ import annotations

import argparse

from repld_cli.terminal import say
from repld_gist import linking
from repld_kernel.client import find_project
from repld_kernel.records.preview import clean


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the gist, as `repld gist list` shows it")
    parser.add_argument("--from", dest="origin", metavar="PROJECT", help="the project that has it, by path or name")
    parser.add_argument("--force", action="store_true", help="link it even if a sibling's name is taken here")


def run(arguments: argparse.Namespace) -> int:
    added = linking.add(find_project(arguments.project), arguments.name, arguments.origin, force=arguments.force)
    for name, path in added.links.items():
        print(clean(f"Linked {name} to {path}."))
    for warning in added.warnings:
        say(warning)
    return 0
