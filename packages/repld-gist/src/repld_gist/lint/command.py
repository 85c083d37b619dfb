"""`repld-gist-lint`, for a hook or a CI job that has only this package. `repld gist lint` shares its parts."""

from __future__ import annotations

import argparse
import gc
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import repld_gist
from repld_gist import catalog
from repld_gist.errors import GistError
from repld_gist.folders import local_folder
from repld_gist.lint.finding import FORMATS, Finding, printable
from repld_gist.lint.selection import expand, select


@contextmanager
def _with_few_collections() -> Iterator[None]:
    """libcst makes a great many objects, as it loads and as it parses, and hardly any form a cycle."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.freeze()  # spares the collection at exit
        gc.set_threshold(*usual)


@_with_few_collections()
def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser("repld-gist-lint", description="Check repld gists without running them.")
    parser.add_argument(
        "paths", nargs="*", default=["gists"], metavar="PATH", help="a gist or a folder (default: gists)"
    )
    add_options(parser)
    arguments = parser.parse_intermixed_args(argv)
    try:
        paths = list(expand(arguments.paths))
        if arguments.fix:
            _fix(paths)
        return _report(repld_gist.lint_paths(arguments.paths), len(paths), arguments.format)
    except GistError as error:
        print(printable(f"{parser.prog}: {error}"), file=sys.stderr)
        return 2


@_with_few_collections()
def check_project(project: str, names: Sequence[str], style: str, *, local: bool, fix: bool) -> int:
    """Lint the named gists, or all that a kernel would import, and return the exit code."""
    try:
        paths = select(catalog.scan(project), names, local=local)
    except GistError as error:
        print(printable(f"repld: {error}"), file=sys.stderr)
        return 2
    if fix:
        _fix(paths)
    if not local:
        return _report(repld_gist.lint_project(project, names), len(paths), style)
    folder = local_folder(project)
    return _report(repld_gist.lint_paths([folder] if os.path.isdir(folder) and not names else paths), len(paths), style)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--fix", action="store_true", help="rewrite the removed __repld_tools__ API where that is safe")
    parser.add_argument("--format", choices=FORMATS, default="text", help="how to print findings (default: text)")


def _fix(paths: Sequence[str]) -> None:
    for path in paths:
        if repld_gist.fix_paths([path]):
            print(printable(f"Fixed {_nearby(path)}."), file=sys.stderr)


def _report(findings: Sequence[Finding], checked: int, style: str) -> int:
    """Print findings on stdout and their count on stderr, and return the exit code."""
    text = FORMATS[style]([replace(each, path=_nearby(each.path)) for each in findings])
    sys.stdout.buffer.write(text.encode(sys.stdout.encoding, "backslashreplace"))
    sys.stdout.flush()
    if style == "text":
        print(f"Checked {_count(checked, 'gist')}: {_count(len(findings), 'finding')}.", file=sys.stderr)
    return 1 if findings else 0


def _nearby(path: str) -> str:
    return path.removeprefix(os.getcwd() + os.sep)


def _count(number: int, noun: str) -> str:
    return f"{number or 'no'} {noun}{'s' * (number != 1)}"
