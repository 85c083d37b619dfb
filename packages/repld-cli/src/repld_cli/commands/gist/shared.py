"""What the actions share."""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from pathlib import Path

from repld_cli.terminal import say
from repld_gist import store
from repld_gist.concrete import source_of
from repld_gist.describe import summarise
from repld_gist.errors import GistError
from repld_kernel.client import find_project


def add_global_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--global", dest="everywhere", action="store_true", help="write to ~/.repld/gists")


def destination(arguments: argparse.Namespace) -> str | None:
    """The project to write in, or None for the global folder."""
    return None if arguments.everywhere else find_project(arguments.project)


def register(project: str | None, paths: Iterable[Path]) -> None:
    """Let other projects link these at once, before any kernel has seen them."""
    public = [path for path in paths if not path.name.startswith("_")]
    if project is not None:
        try:
            store.register(project, {str(path): summarise(path, parse=source_of).description for path in public})
        except GistError as error:
            say(str(error))
