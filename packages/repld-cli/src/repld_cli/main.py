"""Parses the command line, runs one command, and turns its outcome into an exit code."""

from __future__ import annotations

import argparse
import importlib
import os
import sys

from repld_cli.commands import COMMANDS
from repld_kernel.errors import RepldError
from repld_kernel.records.preview import clean

_DEFAULT_COMMAND = "start"
_INTERRUPTED = 130
_BROKEN_PIPE = 141


def main(argv: list[str] | None = None) -> int:
    shared = _top_parser().parse_args(argv)
    if shared.version:
        from importlib.metadata import version

        print(f"repld {version('repld-cli')}")
        return 0
    name = shared.command or _DEFAULT_COMMAND
    command = importlib.import_module(f"repld_cli.commands.{name}")
    parser = argparse.ArgumentParser(f"repld {name}", description=COMMANDS.get(name))
    add_project_options(parser)
    command.configure(parser)
    arguments = parser.parse_args(shared.rest, argparse.Namespace(project=shared.project, python=shared.python))
    try:
        code: int = command.run(arguments)
        sys.stdout.flush()
    except RepldError as error:
        print(f"repld: {clean(str(error))}", file=sys.stderr)
        return 1
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or the flush at exit would complain
        return _BROKEN_PIPE
    except KeyboardInterrupt:
        return _INTERRUPTED
    return code


def add_project_options(parser: argparse.ArgumentParser) -> None:
    """They are accepted on either side of a command's name."""
    for option, name, meaning in (
        ("--project", "FOLDER", "the project (default: the one around the working directory)"),
        ("--python", "PYTHON", "the interpreter for a kernel that this starts"),
    ):
        parser.add_argument(option, metavar=name, help=meaning, default=argparse.SUPPRESS)


def _top_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "repld",
        description="A persistent Python kernel that a coding agent and its human share.",
        epilog="commands:\n" + "\n".join(f"  {name:<11}{summary}" for name, summary in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add_project_options(parser)
    parser.set_defaults(project=None, python=None)
    parser.add_argument("--version", action="store_true", help="show the version")
    parser.add_argument("command", nargs="?", choices=COMMANDS, metavar="COMMAND", help="one of those below")
    parser.add_argument("rest", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    return parser
