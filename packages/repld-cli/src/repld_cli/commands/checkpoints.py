from __future__ import annotations

import argparse
import json

from repld_cli.arguments import add_json_option, add_project_options
from repld_cli.terminal import print_table, say
from repld_kernel.client import find_project
from repld_kernel.records.preview import clean, one_line
from repld_kernel.savefiles.folder import SaveFolder
from repld_kernel.wording import ago, in_bytes, listed


def configure(parser: argparse.ArgumentParser) -> None:
    add_json_option(parser)
    parser.set_defaults(action=_list)
    remove = parser.add_subparsers(metavar="ACTION").add_parser("rm", help="remove checkpoints or autosaves")
    remove.add_argument("names", nargs="+", metavar="NAME")
    remove.set_defaults(action=_remove)
    add_project_options(remove)


def run(arguments: argparse.Namespace) -> int:
    arguments.action(SaveFolder(find_project(arguments.project)), arguments)
    return 0


def _list(folder: SaveFolder, arguments: argparse.Namespace) -> None:
    views = folder.views()
    if arguments.json:
        print(json.dumps(views))
        return
    if not views:
        print('No checkpoints. In a cell, repld.checkpoint("name") makes one.')
        return
    rows = [
        (view["name"], ago(view["time"]), in_bytes(view["bytes"]), one_line(listed(view["variables"], 4), 40))
        for view in views
    ]
    print_table([("NAME", "SAVED", "SIZE", "VARIABLES"), *rows])
    for view in views:
        if view["problem"]:
            say(view["problem"])


def _remove(folder: SaveFolder, arguments: argparse.Namespace) -> None:
    names = dict.fromkeys(arguments.names)
    for name in names:  # a mistyped name removes nothing
        folder.existing(name)
    for name in names:
        folder.remove(name)
        print(clean(f"Removed {name}."))
