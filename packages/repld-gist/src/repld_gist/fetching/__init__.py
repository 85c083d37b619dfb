"""Copies the Python files of a GitHub gist into a folder. Nothing is installed, and nothing is run."""

from __future__ import annotations

import os
import re
from pathlib import Path

from repld_gist.catalog import first_file, name_conflict
from repld_gist.errors import GistError
from repld_gist.fetching.address import RawFile, WholeGist, parse_address
from repld_gist.fetching.github import GitHub
from repld_gist.fetching.stamp import stamp
from repld_gist.fetching.transport import Transport, send
from repld_gist.files import write_files
from repld_gist.folders import StrPath, global_folder, local_folder

__all__ = ["Transport", "fetch", "send"]

_SAFE_FILENAME = re.compile(r"\w[\w .-]{0,99}\.py")
# Python imports these by itself.
_AUTOMATIC = re.compile(r"__\w+__|sitecustomize|usercustomize")


def fetch(
    address: str,
    project: StrPath | None,
    *,
    name: str | None = None,
    force: bool = False,
    token: str | None = None,
    transport: Transport = send,
) -> list[Path]:
    """Fetch into the project's gists, or with no project into the global ones. Returns the files written."""
    where = parse_address(address)
    if name is not None:
        name = name.removesuffix(".py")
        if conflict := _conflict(name, project):
            raise GistError(f"{conflict}. Choose another --name.")
    github = GitHub(transport, token)
    if isinstance(where, RawFile):
        if name is None and not where.filename.endswith(".py"):
            raise GistError("That URL does not name a .py file. If it is Python, pass --name NAME.")
        downloaded = {where.filename: github.raw_file(where.url, where.filename)}
    else:
        downloaded = github.python_files(where.url)
    renamed = None if name is None else _main_file(list(downloaded), where)
    files: dict[str, bytes] = {}
    for filename, data in downloaded.items():
        module = name if name and filename == renamed else _module_name(filename, project)
        if f"{module}.py".casefold() in map(str.casefold, files):
            raise GistError(f"Two of the gist's files would be saved as {module}.py. Fetch each by its raw URL.")
        files[f"{module}.py"] = stamp(data, where.source)
    folder = Path(global_folder() if project is None else local_folder(project))
    if not force and (taken := [each for each in files if os.path.lexists(folder / each)]):
        raise GistError(f"{folder} already has {', '.join(taken)}. Pass --force to replace it, or choose a --name.")
    namesakes = (first_file(project, each.removesuffix(".py")) for each in files if project is not None)
    if not force and (gist := next(filter(None, namesakes), None)):
        raise GistError(f"That would hide the {gist.origin} gist {gist.path}. Pass --force, or choose a --name.")
    return write_files(folder, files, overwrite=force)


def _main_file(filenames: list[str], where: WholeGist | RawFile) -> str:
    """The file that --name is for."""
    public = [each for each in filenames if not each.startswith("_")]
    pointed = [each for each in filenames if isinstance(where, WholeGist) and where.points_at(each)]
    for candidates in (filenames, pointed, public):
        if len(candidates) == 1:
            return candidates[0]
    raise GistError(
        f"--name could mean any of {', '.join(map(repr, filenames[:10]))}. "
        "Give the link to one of them, which ends in #file-NAME-py."
    )


def _module_name(filename: str, project: StrPath | None) -> str:
    advice = "Nothing was fetched. To take that file anyway, give its raw URL and --name NAME."
    if not _SAFE_FILENAME.fullmatch(filename):
        raise GistError(f"The file name {filename[:200]!r} is not safe. {advice}")
    module = re.sub(r"[ .-]", "_", filename.removesuffix(".py"))
    if conflict := _conflict(module, project):
        raise GistError(f"{filename} cannot be a gist: {conflict}. {advice}")
    return module


def _conflict(name: str, project: StrPath | None) -> str | None:
    return f"{name} has a special meaning to Python" if _AUTOMATIC.fullmatch(name) else name_conflict(name, project)
