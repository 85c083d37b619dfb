"""Runs the rules over text, files or a project."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from repld_gist import catalog
from repld_gist.concrete import source_of
from repld_gist.concrete.tree import Tree
from repld_gist.errors import GistError
from repld_gist.folders import StrPath, links_file
from repld_gist.lint.finding import Finding
from repld_gist.lint.ignores import ignored_rules
from repld_gist.lint.rule import Subject, visit
from repld_gist.lint.rules import RULES
from repld_gist.lint.rules.syntax import Syntax
from repld_gist.lint.rules.tool import Tool
from repld_gist.lint.selection import expand, listed, select
from repld_gist.lint.surroundings import Surroundings
from repld_gist.lint.workers import map_files
from repld_gist.source import Problem, Unparsable, read_bytes
from repld_gist.tools import PREFIX, GistTools, read_tools


def lint_source(text: str | bytes, path: str = "gist.py") -> list[Finding]:
    """Check one gist's text. No file is read: `path` only labels the findings and names the gist."""
    return sorted(_check(Surroundings(on_disk=False), path, text).findings(path))


def lint_paths(paths: Iterable[StrPath]) -> list[Finding]:
    """Check gist files, and the gists directly inside folders. Raises `GistError` if a path does not exist.

    A gist is judged by its folder and project, never by what is installed or by the user's global gists.
    """
    labels: dict[str, Path] = {}  # each folder, as the caller first wrote it
    files: dict[str, set[str]] = {}
    for path in listed(paths):
        written = Path(path) if os.path.isdir(path) else Path(path).parent
        folder = os.path.abspath(written)
        labels.setdefault(folder, written)
        files.setdefault(folder, set()).update(map(os.path.abspath, expand([path])))
    return sorted(
        replace(finding, path=str(labels[folder] / os.path.basename(finding.path)))
        for folder in files
        for finding in _lint_files(Surroundings.of_folder(folder), files[folder])
    )


def lint_project(project: StrPath, names: Collection[str] = ()) -> list[Finding]:
    """Check the local, linked and global gists that a kernel in `project` would import, or just those named.

    Raises `GistError` for an unknown name, or a folder that cannot be read.
    """
    seen = catalog.scan(project)
    for problem in seen.problems:
        if links_file(project) not in problem:  # that one is a finding
            raise GistError(problem)
    return sorted(_lint_files(Surroundings.of_kernel(project, seen), select(seen, names)))


class _Checked(NamedTuple):
    problems: list[tuple[str, Problem]]
    """Each with its rule."""
    tools: GistTools = GistTools([], [], [])
    ignored: Collection[tuple[int, str]] = ()

    def findings(self, path: str) -> list[Finding]:
        return [
            Finding(path, line, column, rule, message)
            for rule, (line, column, message) in self.problems
            if (line, rule) not in self.ignored
        ]


def _lint_files(surroundings: Surroundings, paths: Iterable[str]) -> Iterator[Finding]:
    wanted = sorted(set(paths))
    checked = dict(zip(wanted, map_files(partial(_check_file, surroundings), wanted), strict=True))
    # The first gist to name a tool keeps it, even one that was not asked about.
    tools = {
        name: checked[path].tools if path in checked else _tools_of(path)
        for name, path in surroundings.gists.items()
        if not name.startswith("_")
    }
    for name, problems in Tool.lost_names(tools).items():
        if (path := surroundings.gists[name]) in checked:
            checked[path].problems.extend((Tool.NAME, problem) for problem in problems)
    yield from surroundings.findings
    for path, each in checked.items():
        yield from each.findings(path)


def _tools_of(path: str) -> GistTools:
    with suppress(GistError):
        if PREFIX.encode() in (content := read_bytes(path)):
            return read_tools(source_of(content))
    return GistTools([], [], [])


def _check_file(surroundings: Surroundings, path: str) -> _Checked:
    try:
        return _check(surroundings, path, read_bytes(path))
    except GistError as error:
        return _Checked([(Syntax.NAME, Problem(1, 1, str(error).replace(path, "this file")))])


def _check(surroundings: Surroundings, path: str, content: bytes | str) -> _Checked:
    try:
        gist = Subject(path, Tree(content), surroundings)
        checked = _Checked([(rule.NAME, each) for rule in visit(gist, RULES) for each in rule.problems], gist.tools)
    except Unparsable as error:
        checked = _Checked([(Syntax.NAME, error.problem)])
    except RecursionError:
        checked = _Checked([(Syntax.NAME, Problem(1, 1, "the file is nested too deeply"))])
    return checked._replace(ignored=ignored_rules(content))
