"""Reads `__repld_deps__`: requirements, "." for the gist's own project, and "path:FOLDER"."""

from __future__ import annotations

import ast
import importlib
import os
from collections.abc import Callable
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

from repld_gist.folders import StrPath, project_of
from repld_gist.source import Problem, Source

if TYPE_CHECKING:
    from packaging.requirements import Requirement

VARIABLE = "__repld_deps__"
_PATH = "path:"
# uv would read such a name as a file to install.
_ARCHIVES = (".whl", ".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar.zst")


class Dependencies(NamedTuple):
    requirements: list[Requirement]
    project: str | None
    """The folder that "." stands for, if it is declared."""
    paths: list[str]
    """The folders of the "path:" entries. A relative one starts at the gist's project."""
    problems: list[Problem]
    """Entries that are refused. They spoil no other entry."""


def declared(
    source: Source, path: StrPath, load: Callable[[str], ModuleType] = importlib.import_module
) -> Dependencies:
    """What the gist at `path` declares. `load` imports `packaging`, and is called only for a requirement."""
    found = Dependencies([], None, [], [])
    value = source.assigned(VARIABLE)
    if value is None:
        return found
    if not isinstance(value, ast.List | ast.Tuple):
        found.problems.append(source.problem(value, f"{VARIABLE} must be a list of strings, written out"))
        return found
    for node in value.elts:
        if not (isinstance(node, ast.Constant) and isinstance(node.value, str)):
            found.problems.append(source.problem(node, f"each entry of {VARIABLE} must be a plain string"))
            continue
        entry = node.value.strip()
        try:
            if not entry.isprintable():
                raise ValueError("it has a control character")
            if entry == ".":
                found = found._replace(project=project_of(path))
            elif entry.startswith(_PATH):
                found.paths.append(_folder(entry.removeprefix(_PATH).strip(), path))
            else:
                found.requirements.append(_requirement(entry, load))
        except ValueError as error:
            found.problems.append(source.problem(node, f"the dependency {entry[:100]!r} is refused: {error}"))
    return found


def _folder(written: str, gist: StrPath) -> str:
    if not written:
        raise ValueError("it names no folder")
    return os.path.normpath(os.path.join(project_of(gist), os.path.expanduser(written)))


def _requirement(entry: str, load: Callable[[str], ModuleType]) -> Requirement:
    if entry.startswith("-"):
        raise ValueError("an installer would read it as an option")
    try:
        requirement: Requirement = load("packaging.requirements").Requirement(entry)
    except (ValueError, SyntaxError, RecursionError) as error:
        reason = str(error).partition("\n")[0]
        raise ValueError(f'it is not a requirement such as "httpx>=0.27", "." or "path:FOLDER" ({reason})') from None
    if requirement.name.lower().endswith(_ARCHIVES):
        raise ValueError('an installer would read it as a file; write "NAME @ URL"')
    return requirement
