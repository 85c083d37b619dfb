"""The argument parser that every command gets, and the options that several share."""

from __future__ import annotations

import argparse
import math
from typing import Any

PROJECT_OPTIONS = {
    "--project": ("FOLDER", "the project (default: the one around the working directory)"),
    "--kernel": ("NAME", "a named kernel of the project, in place of its main one"),
    "--python": ("PYTHON", "the interpreter for a kernel that this starts"),
}


class Parser(argparse.ArgumentParser):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        options.setdefault("allow_abbrev", False)
        options.setdefault("formatter_class", _Formatter)
        super().__init__(*arguments, **options)


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str, **options: Any) -> None:
        # Left to measure the terminal, argparse imports shutil, which costs every command a tenth of its time.
        super().__init__(prog, **{"width": 80} | options)


def add_project_options(parser: argparse.ArgumentParser) -> None:
    """They are accepted on either side of a command's name."""
    for option, (name, meaning) in PROJECT_OPTIONS.items():
        parser.add_argument(option, metavar=name, help=meaning, default=argparse.SUPPRESS)


def add_json_option(parser: argparse.ArgumentParser, meaning: str = "print JSON") -> None:
    parser.add_argument("--json", action="store_true", help=meaning)


def count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of zero or more")
    return int(text)


def seconds(text: str) -> float:
    if not 0 <= float(text) <= math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not zero or more seconds")
    return float(text)
