"""Runs the rules over text, files or a project."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from repld_gist import catalog
from repld_gist.errors import GistError
from repld_gist.folders import StrPath, links_file
from repld_gist.lint.finding import Finding
from repld_gist.lint.ignores import ignored_rules
from repld_gist.lint.rule import Subject
from repld_gist.lint.rules import RULES, syntax
from repld_gist.lint.selection import expand, listed, select
from repld_gist.lint.surroundings import Surroundings
from repld_gist.source import Problem, Source, Unparsable, read_bytes
from repld_gist.tools import GistTools


def lint_source(text: str | bytes, path: str = "gist.py") -> list[Finding]:
    """Check one gist's text. No file is read: `path` only labels the findings and names the gist."""
    return sorted(_Run(Surroundings(on_disk=False)).lint(path, text))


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
        for finding in _Run(Surroundings.of_folder(folder)).lint_files(files[folder])
    )


def lint_project(project: StrPath, names: Collection[str] = ()) -> list[Finding]:
    """Check the local, linked and global gists that a kernel in `project` would import, or just those named.

    Raises `GistError` for an unknown name, or a folder that cannot be read.
    """
    seen = catalog.scan(project)
    for problem in seen.problems:
        if links_file(project) not in problem:  # that one is a finding
            raise GistError(problem)
    return sorted(_Run(Surroundings.of_kernel(project, seen)).lint_files(select(seen, names)))


class _Run:
    """Takes gists by precedence, since the first to name a tool keeps it. It holds one syntax tree at a time."""

    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings
        self._importable = set(surroundings.gists.values())
        self._tool_owners: dict[str, tuple[str, GistTools]] = {}

    def lint_files(self, paths: Iterable[str]) -> Iterator[Finding]:
        yield from self._surroundings.findings
        pending = set(paths)
        for path in [*self._surroundings.gists.values(), *(pending - self._importable)]:
            if path in pending:
                pending.remove(path)
                yield from self._lint_file(path)
            elif pending:
                with suppress(GistError):  # it was not asked about, and only its tools' names matter
                    if b"_tool_" in (content := read_bytes(path)):
                        self._claim_tools(self._subject(path, content))

    def _lint_file(self, path: str) -> list[Finding]:
        try:
            return self.lint(path, read_bytes(path))
        except GistError as error:
            return [Finding(path, 1, 1, syntax.RULE.name, str(error).replace(path, "this file"))]

    def lint(self, path: str, content: bytes | str) -> list[Finding]:
        try:
            subject = self._subject(path, content)
            problems = [(rule.name, problem) for rule in RULES for problem in rule.check(subject)]
            self._claim_tools(subject)
        except Unparsable as error:
            problems = [(syntax.RULE.name, error.problem)]
        except RecursionError:
            problems = [(syntax.RULE.name, Problem(1, 1, "an annotation is nested too deeply to check; simplify it"))]
        ignored = ignored_rules(content) if problems else set()
        return [
            Finding(path, line, column, rule, message)
            for rule, (line, column, message) in problems
            if (line, rule) not in ignored
        ]

    def _subject(self, path: str, content: bytes | str) -> Subject:
        return Subject(path, Source(content), self._surroundings, self._tool_owners if path in self._importable else {})

    def _claim_tools(self, subject: Subject) -> None:
        if subject.path in self._importable:
            for tool in subject.tools.tools:
                self._tool_owners.setdefault(tool.name, (subject.name, subject.tools))
