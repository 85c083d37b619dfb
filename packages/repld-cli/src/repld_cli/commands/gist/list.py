from __future__ import annotations

import argparse
import json
from collections.abc import Iterator
from typing import NamedTuple

from repld_cli.arguments import add_json_option
from repld_cli.terminal import print_table, say
from repld_gist import catalog, linking
from repld_gist.concrete import source_of
from repld_gist.describe import summarise
from repld_gist.errors import GistError
from repld_kernel.client import find_project
from repld_kernel.records.preview import one_line

_ORIGINS = ("local", "linked", "global", "linkable")
_ABOUT_CHARS = 100


class _Row(NamedTuple):
    name: str
    origin: str
    path: str
    description: str = ""
    problem: str | None = None


def configure(parser: argparse.ArgumentParser) -> None:
    add_json_option(parser)


def run(arguments: argparse.Namespace) -> int:
    project = find_project(arguments.project)
    seen = catalog.scan(project)
    rows, problems = list(_present(seen)), list(seen.problems)
    try:
        others = (each for each in linking.linkable(project) if not each.name.startswith("_"))
        rows += [_Row(each.name, "linkable", each.path, each.description) for each in others]
    except GistError as error:
        problems.append(str(error))
    if arguments.json:
        print(json.dumps([row._asdict() for row in rows]))
    elif rows:
        _print(rows)
    else:
        print("There are no gists. Write one with `repld gist new NAME`.")
    for problem in dict.fromkeys(problems):
        say(problem)
    return 1 if problems else 0


def _present(seen: catalog.Catalog) -> Iterator[_Row]:
    for gist in seen.public:
        summary = summarise(gist.path, gist.name, source_of)
        yield _Row(gist.name, gist.origin, gist.path, summary.description, summary.problem)
    for gist, reason, _ in seen.shadowed:
        yield _Row(gist.name, gist.origin, gist.path, problem=f"not imported: {reason}")
    for name, path in seen.stale.items():
        yield _Row(name, "linked", path, problem="stale: the file is gone; run `repld gist rm --stale`")


def _print(rows: list[_Row]) -> None:
    rows = sorted(rows, key=lambda row: (_ORIGINS.index(row.origin), row.name, row.path))
    print_table([("NAME", "ORIGIN", "ABOUT"), *((row.name, row.origin, _about(row)) for row in rows)])
    if rows[-1].origin == "linkable":
        print("`repld gist add NAME` links a linkable one.")


def _about(row: _Row) -> str:
    about = f"[{row.problem}]" if row.problem else one_line(row.description, _ABOUT_CHARS)
    return f"{about} ({row.path})".lstrip() if row.origin in ("linked", "linkable") else about
