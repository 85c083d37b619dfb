"""What the cells take from outside themselves: gists, the project's modules and repld's own names."""

from __future__ import annotations

import ast
import functools
import os
from collections.abc import Sequence
from typing import NamedTuple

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


def surroundings_of(project: str, trees: list[ast.Module]) -> Surroundings:
    gists = {name: gist.path for name, gist in catalog.scan(project).gists.items()}
    words = {word for tree in trees for word in _words_of(tree)}

    def file_of(module: str) -> str | None:
        stems = (os.path.join(project, root, *module.split(".")) for root in ("", "src"))
        paths = (stem + end for stem in stems for end in (".py", "/__init__.py"))
        return next(filter(os.path.isfile, paths), gists.get(module))

    @functools.cache
    def imported_by(path: str) -> set[str]:
        try:
            tree = ast.parse(files.read_bytes(path))
        except (SyntaxError, ValueError):
            return set()
        package = os.path.relpath(path, project).removeprefix("src/").split("/")[:-1]
        if "repld" in (names := imports_of(tree, package)):
            words.update(_words_of(tree))
        return set(filter(None, map(file_of, names)))

    modules: dict[str, set[str]] = {}
    for name in {name for tree in trees for name in imports_of(tree)}:
        if path := file_of(name):
            reached = modules[name] = {path}
            while more := {each for known in reached for each in imported_by(known)} - reached:
                reached |= more
    used = [path for path in gists.values() if any(path in reached for reached in modules.values())]
    # What gists need is installed apart from the project.
    shared = filter(os.path.isdir, [folders.dependency_folder()] if used else [])
    return Surroundings(project, [*dict.fromkeys(map(os.path.dirname, used)), *shared], modules, words)


def imports_of(tree: ast.Module, package: Sequence[str] = ()) -> set[str]:
    """With their parents, and with the names in `from package import name`, since those may be modules too."""
    names: list[list[str]] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else ()
            names += [[*base, *filter(None, (node.module or "").split(".")), alias.name] for alias in node.names]
    return {".".join(name[:length]) for name in names for length in range(1, len(name) + 1)}


def changed_since(path: str, moment: float) -> bool:
    return os.path.isfile(path) and os.path.getmtime(path) > moment


def _words_of(tree: ast.Module) -> set[str]:
    fields = (getattr(node, field, None) for node in ast.walk(tree) for field in ("id", "attr", "name", "module"))
    return {word for name in fields if isinstance(name, str) for word in name.split(".")}
