"""Which files a run is about."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator

from repld_gist import catalog
from repld_gist.errors import GistError
from repld_gist.folders import StrPath
from repld_gist.lint.surroundings import gist_files


def expand(paths: Iterable[StrPath]) -> Iterator[str]:
    """The gist files that these files and folders stand for."""
    for path in listed(paths):
        if os.path.isdir(path):
            yield from map(str, gist_files(path))
        elif os.path.isfile(path):
            yield os.fspath(path)
        else:
            raise GistError(f"There is no file or folder {os.fspath(path)}.")


def listed(paths: Iterable[StrPath]) -> Iterable[StrPath]:
    """One path by itself is an easy slip, and a string would otherwise be read letter by letter."""
    return [paths] if isinstance(paths, str | os.PathLike) else paths


def select(seen: catalog.Catalog, names: Collection[str], *, local: bool = False) -> list[str]:
    """The files of these gists, or of all. One that cannot be imported for its name's sake is among them."""
    gists = [*seen.gists.values(), *(each.gist for each in seen.shadowed if each.by is None)]
    gists = [each for each in gists if each.origin == "local" or not local]
    for name in names:
        if name in seen.stale and name not in seen.gists:
            raise GistError(f"{name} is linked to {seen.stale[name]}, which is gone. Run `repld gist rm --stale`.")
        if not any(each.name == name for each in gists):
            raise GistError(f"There is no {'local ' * local}gist {name!r}. See `repld gist list`.")
    return [each.path for each in gists if not names or each.name in names]
