"""The Gists panel. It reads the files, so it needs no kernel and runs no gist."""

from __future__ import annotations

import asyncio
from contextlib import suppress

from repld_cli.dashboard.changes import Content
from repld_gist import describe
from repld_gist.catalog import Gist
from repld_gist.errors import GistError
from repld_gist.source import Source
from repld_gist.watch import File, Watcher


class Gists:
    def __init__(self, project: str) -> None:
        self._watcher = Watcher(project)
        self._views: dict[File, Content] = {}

    async def load(self) -> Content:
        return await asyncio.to_thread(self._read)

    def _read(self) -> Content:
        self._watcher.poll()
        found = self._watcher.catalog
        files = (self._watcher.files[gist.name] for gist in found.public)
        self._views = {file: self._views.get(file) or _view(file.gist) for file in files}
        problems = [
            *found.problems,
            *(f"{each.gist.path} cannot be imported: {each.reason}." for each in found.shadowed),
            *(f"{name} is linked to {path}, which is gone." for name, path in found.stale.items()),
        ]
        return {"gists": list(self._views.values()), "problems": problems}


def _view(gist: Gist) -> Content:
    outline = ""
    with suppress(GistError):  # the summary says what is wrong
        outline = describe.outline(Source.read(gist.path))
    return {**gist._asdict(), **describe.summarise(gist.path, gist.name)._asdict(), "outline": outline}
