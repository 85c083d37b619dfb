"""Writes a new gist that passes lint and has a working tool."""

from __future__ import annotations

from pathlib import Path
from string import Template

from repld_gist import catalog
from repld_gist.errors import GistError
from repld_gist.files import write_files
from repld_gist.folders import StrPath, global_folder, local_folder
from repld_gist.lint import stdlib
from repld_gist.source import Source
from repld_gist.tools import read_tools

_TEMPLATE = Path(__file__).parent / "templates" / "gist.py.txt"


def create(name: str, project: StrPath | None) -> Path:
    """Create it among the project's gists, or with no project among the global ones."""
    name = name.removesuffix(".py")
    path = Path(global_folder() if project is None else local_folder(project), f"{name}.py")
    text = Template(_TEMPLATE.read_text(encoding="utf-8")).substitute(name=name)
    if objection := _objection(name, text, path, project):
        raise GistError(f"Cannot create that gist: {objection}. Choose another name.")
    return write_files(path.parent, {path.name: text.encode()})[0]


def _objection(name: str, text: str, path: Path, project: StrPath | None) -> str | None:
    if conflict := catalog.name_conflict(name, project):
        return conflict
    if name.startswith("_"):
        return "a name that starts with _ is a private helper's, which has no tools"
    if name in stdlib.RESERVED:
        return f"{name} is a module of the standard library in another version of Python"
    if withheld := read_tools(Source(text)).withheld:
        return withheld[0].problem.message
    if project is not None and (existing := catalog.first_file(project, name)):
        return f"the {existing.origin} gist {existing.path} exists"
    return f"{path} exists" if path.exists() else None
