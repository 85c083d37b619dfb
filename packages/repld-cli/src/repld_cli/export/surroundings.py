"""What the cells take from outside themselves: gists, the project's modules and repld's own names."""

from __future__ import annotations

import ast
import functools
import os
from importlib.util import decode_source
from typing import NamedTuple

from repld_cli.export.reading import Reading
from repld_gist import catalog, folders
from repld_kernel.records import files


class Surroundings(NamedTuple):
    project: str
    folders: list[str]
    """For the end of `sys.path`."""
    modules: dict[str, set[str]]
    """For each gist or module of the project that a cell imports: its file, and those that it imports in turn."""
    words: set[str]
    """The names in the cells, and in those of the files that use repld."""


def surroundings_of(project: str, cells: list[Reading]) -> Surroundings:
    gists = {name: gist.path for name, gist in catalog.scan(project).gists.items()}
    words = {word for cell in cells for word in cell.words()}
    roots = ["", "src", *(folder for cell in cells for folder in _added_to_path(cell))]

    def file_of(module: str) -> str | None:
        stems = (os.path.join(project, root, *module.split(".")) for root in roots)
        paths = (stem + end for stem in stems for end in (".py", "/__init__.py"))
        return next(filter(os.path.isfile, paths), gists.get(module))

    @functools.cache
    def imported_by(path: str) -> set[str]:
        try:
            module = Reading(decode_source(files.read_bytes(path)))
        except (SyntaxError, ValueError):
            return set()
        package = os.path.relpath(path, project).removeprefix("src/").split("/")[:-1]
        if "repld" in (names := module.imports(package)):
            words.update(module.words())
        return set(filter(None, map(file_of, names)))

    modules: dict[str, set[str]] = {}
    for name in {name for cell in cells for name in cell.imports()}:
        if path := file_of(name):
            reached = modules[name] = {path}
            while more := {each for known in reached for each in imported_by(known)} - reached:
                reached |= more
    used = [path for path in gists.values() if any(path in reached for reached in modules.values())]
    # What gists need is installed apart from the project.
    shared = filter(os.path.isdir, [folders.dependency_folder()] if used else [])
    return Surroundings(project, [*dict.fromkeys(map(os.path.dirname, used)), *shared], modules, words)


def _added_to_path(cell: Reading) -> list[str]:
    """The folders that it may have put on `sys.path`."""
    nodes = cell.nodes if cell.calls & {"sys.path.insert", "sys.path.append"} else ()
    return [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]


def changed_since(path: str, moment: float) -> bool:
    return os.path.isfile(path) and os.path.getmtime(path) > moment
