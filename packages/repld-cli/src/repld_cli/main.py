"""Parses the command line, runs one command, and turns its outcome into an exit code."""

from __future__ import annotations

import argparse
import gc
import importlib
import io
import os
import sys

from repld_cli.arguments import PROJECT_OPTIONS, Parser, add_project_options
from repld_cli.commands import COMMANDS
from repld_cli.terminal import INTERRUPTED, has_terminal, say
from repld_kernel.errors import RepldError

_BROKEN_PIPE = 141


def main(argv: list[str] | None = None) -> int:
    if sys.stdout is None:  # started with it closed
        sys.stdout = open(os.devnull, "w")  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            return _run(sys.argv[1:] if argv is None else argv)
        finally:
            sys.stdout.flush()
    except RepldError as error:
        say(str(error))
        return 1
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # otherwise the flush at exit could fail again
        if isinstance(error, BrokenPipeError):
            return _BROKEN_PIPE
        say(str(error))
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED


def _run(words: list[str]) -> int:
    # The top parser never sees a command's arguments, since it would read some of them as its own options.
    at = 0
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in PROJECT_OPTIONS else 1
    shared = _top_parser().parse_args(words[: at + 1])
    if shared.version:
        from importlib.metadata import version

        print(f"repld {version('repld-cli')}")
        return 0
    arguments = argparse.Namespace(project=shared.project, python=shared.python, kernel=shared.kernel)
    if shared.command is None and has_terminal():
        from repld_cli.pane import run_pane

        return run_pane(arguments)
    name = shared.command or "start"
    # Imports create no garbage, so keep the collector away from their objects, now and at exit.
    gc.disable()
    command = importlib.import_module(f"repld_cli.commands.{name}")
    gc.freeze()
    gc.enable()
    parser = Parser(f"repld {name}", description=COMMANDS[name])
    add_project_options(parser)
    command.configure(parser)
    parser.parse_args(words[at + 1 :], arguments)
    if arguments.kernel and name in ("bridge", "install", "wait"):
        parser.error("--kernel does not apply here: an agent names a kernel in each call")
    code: int = command.run(arguments)
    return code


def _top_parser() -> Parser:
    parser = Parser(
        "repld",
        description="A persistent Python kernel that a coding agent and its human share.\n"
        "With no command, it opens the pane: a live view of the kernel, with a prompt.",
        epilog="commands:\n" + "\n".join(f"  {name:<12}{summary}" for name, summary in COMMANDS.items()),
    )
    add_project_options(parser)
    parser.set_defaults(project=None, python=None, kernel="")
    parser.add_argument("--version", action="store_true", help="show the version")
    parser.add_argument("command", nargs="?", choices=COMMANDS, metavar="COMMAND", help="one of those below")
    return parser
