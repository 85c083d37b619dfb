"""`repld gist`: one module an action, each with `configure(parser)` and `run(arguments)`, like the commands."""

from __future__ import annotations

import argparse
import importlib

from repld_cli.arguments import add_project_options
from repld_gist.errors import GistError
from repld_kernel.errors import RepldError

_ACTIONS = {
    "new": "write a new gist, with a working tool",
    "list": "show the gists here, and those that could be linked",
    "add": "link another project's gist, and the siblings that it imports",
    "rm": "remove links; no file is deleted",
    "fetch": "copy the .py files of a GitHub gist",
    "lint": "check gists without running them",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "actions:\n" + "\n".join(f"  {name:<7}{summary}" for name, summary in _ACTIONS.items())
    parser.add_argument("action", choices=_ACTIONS, metavar="ACTION", help="one of those below")
    parser.add_argument("rest", nargs=argparse.REMAINDER, default=[], help=argparse.SUPPRESS).required = False


def run(arguments: argparse.Namespace) -> int:
    action = importlib.import_module(f"{__name__}.{arguments.action}")
    parser = argparse.ArgumentParser(f"repld gist {arguments.action}", description=_ACTIONS[arguments.action])
    add_project_options(parser)
    action.configure(parser)
    try:
        code: int = action.run(parser.parse_intermixed_args(arguments.rest, arguments))
    except GistError as error:
        raise RepldError(str(error)) from None
    return code
