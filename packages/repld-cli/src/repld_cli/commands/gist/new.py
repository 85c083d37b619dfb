from __future__ import annotations

import argparse

from repld_cli.commands.gist.shared import add_global_option, destination, register
from repld_gist.scaffold import create
from repld_kernel.records.preview import clean


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the name to import it by")
    add_global_option(parser)


def run(arguments: argparse.Namespace) -> int:
    project = destination(arguments)
    path = create(arguments.name, project)
    print(clean(f"Created {path}. Cells can `import {path.stem}`, and agents have its tool."))
    register(project, [path])
    return 0
