"""Which gists a kernel in a project would import.

The one precedence rule: local, then linked, then global; and none of them takes the name of a module
of the standard library or of the project.
"""

from __future__ import annotations

import keyword
import os
import sys
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from repld_gist import store
from repld_gist.errors import GistError
from repld_gist.folders import StrPath, global_folder, local_folder

Origin = Literal["local", "linked", "global"]

_OWN_MODULES = ("repld", "repld_kernel", "repld_gist", "__main__")
_SOURCE_FOLDERS = ("", "src")


class Gist(NamedTuple):
    name: str
    path: str
    origin: Origin

    @property
    def private(self) -> bool:
        """A helper such as `_http.py` can be imported, but is not listed and has no tools."""
        return self.name.startswith("_")


class Shadowed(NamedTuple):
    """A file that `import` does not reach."""

    gist: Gist
    reason: str
    """Completes "It cannot be imported: ..."."""
    by: Gist | None = None
    """The gist that wins, if it is a gist."""


class Catalog(NamedTuple):
    gists: dict[str, Gist]
    """What can be imported, private helpers included, by precedence and then by name."""
    shadowed: list[Shadowed]
    stale: dict[str, str]
    """The links whose file has gone, and their paths."""
    problems: list[str]
    """What could not be read, such as a damaged `.links`."""

    @property
    def public(self) -> list[Gist]:
        return [gist for gist in self.gists.values() if not gist.private]


def scan(project: StrPath) -> Catalog:
    """Every gist in reach of `project`. It raises nothing: see `Catalog.problems`."""
    catalog = Catalog({}, [], {}, [])
    # One listing spares each gist the search for a module of its name.
    roots = (os.path.join(project, folder) for folder in _SOURCE_FOLDERS)
    nearby = {entry.removesuffix(".py") for root in roots for entry in _listing(root, [])}
    for gist in _candidates(project, None, catalog.problems):
        winner = catalog.gists.get(gist.name)
        if not os.path.isfile(gist.path):
            if gist.origin == "linked":
                catalog.stale[gist.name] = gist.path
        elif reason := name_conflict(gist.name, project if gist.name in nearby else None):
            catalog.shadowed.append(Shadowed(gist, reason))
        elif winner is None:
            catalog.gists[gist.name] = gist
        elif winner.path != gist.path:
            catalog.shadowed.append(Shadowed(gist, f"the {winner.origin} gist {winner.path} comes first", winner))
    return catalog


def find(project: StrPath, name: str) -> Gist | None:
    """The gist that `import name` gives. It agrees with `scan`, and reads no folder."""
    gist = first_file(project, name)
    return gist if gist and not name_conflict(name, project) else None


def first_file(project: StrPath, name: str) -> Gist | None:
    """The first gist of this name, whether or not a module has the name too."""
    return next((gist for gist in _candidates(project, name, []) if os.path.isfile(gist.path)), None)


def name_conflict(name: str, project: StrPath | None = None) -> str | None:
    """Why a gist of this name could not be imported, if so. Without `project`, only the name is judged."""
    if not name.isidentifier() or keyword.iskeyword(name):
        return f"{name!r} is not a valid module name"
    if name in sys.stdlib_module_names:
        return f"{name} is a module of the standard library"
    if name in _OWN_MODULES:
        return f"{name} is a module of repld"
    return f"the project has its own module {name}" if project is not None and own_module(project, name) else None


def own_module(project: StrPath, name: str) -> str | None:
    """The file or folder of the project's module of this name."""
    for stem in (os.path.join(project, folder, name) for folder in _SOURCE_FOLDERS):
        if os.path.isfile(f"{stem}.py"):
            return f"{stem}.py"
        if any(entry.endswith(".py") for entry in _listing(stem, [])):
            return stem
    return None


def _candidates(project: StrPath, only: str | None, problems: list[str]) -> Iterator[Gist]:
    """The files that may be gists, by precedence: all of them, or those named `only`."""
    folder = local_folder(project)
    yield from _in_folder(folder, "local", only, problems)
    links: Mapping[str, str] = {}
    try:
        links = store.read_links(project)
    except GistError as error:
        problems.append(str(error))
    for name in sorted(links) if only is None else links.keys() & {only}:
        yield Gist(name, os.path.join(folder, links[name]), "linked")
    yield from _in_folder(global_folder(), "global", only, problems)


def _in_folder(folder: str, origin: Origin, only: str | None, problems: list[str]) -> Iterator[Gist]:
    for entry in sorted(_listing(folder, problems)) if only is None else [f"{only}.py"]:
        if entry.endswith(".py") and not entry.startswith(".") and entry != "__init__.py" and "/" not in entry:
            yield Gist(entry[:-3], f"{folder}/{entry}", origin)


def _listing(folder: str, problems: list[str]) -> list[str]:
    try:
        return os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        problems.append(f"Cannot read {folder}: {error.strerror}.")
        return []
