"""The Gists panel. It reads the files and runs no gist; a running kernel adds what only its Python can tell."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from repld_cli.dashboard.changes import Content
from repld_gist import describe
from repld_gist.concrete import source_of
from repld_gist.errors import GistError
from repld_gist.watch import File, Watcher
from repld_kernel.errors import RepldError
from repld_kernel.protocol.gists import ListGistTroubles
from repld_kernel.protocol.live import GetLiveCode
from repld_kernel.protocol.wire import Request

_UNCHECKED = "No kernel is answering, so the gists' imports and dependencies have not been checked."


class Gists:
    def __init__(self, project: str, ask: Callable[[Request[Any]], Awaitable[Any]]) -> None:
        self._watcher = Watcher(project)
        self._ask = ask
        self._views: dict[File, Content] = {}

    async def load(self) -> Content:
        problems = await asyncio.to_thread(self._read)
        try:
            troubles, failures = await self._ask(ListGistTroubles()), (await self._ask(GetLiveCode()))["failed_imports"]
        except RepldError:
            troubles, failures = {}, {}
            problems += [_UNCHECKED] if self._views else []
        gists = []
        for view in self._views.values():
            found = [view["problem"]] if view["problem"] else troubles.get(view["name"], [])
            if not found and (error := failures.get(view["path"])):
                found = [f"Its last import failed: {error}"]
            gists.append({**view, "troubles": found})
        return {"gists": gists, "problems": problems}

    def _read(self) -> list[str]:
        """Brings the views up to date, and returns the problems that belong to none of them."""
        self._watcher.poll()
        found = self._watcher.catalog
        files = (self._watcher.files[gist.name] for gist in found.public)
        self._views = {file: self._views.get(file) or _view(file) for file in files}
        return [
            *found.problems,
            *(f"{each.gist.path} cannot be imported: {each.reason}." for each in found.shadowed),
            *(f"{name} is linked to {path}, which is gone." for name, path in found.stale.items()),
        ]


def _view(file: File) -> Content:
    gist, outline = file.gist, ""
    summary = describe.summarise(gist.path, gist.name, source_of)
    problem = summary.problem
    with suppress(GistError):  # the summary says what is wrong
        source = source_of(file.content)
        outline = describe.outline(source)
        if found := source.compile_problem():
            problem = f"does not compile: line {found.line}: {found.message}"
    return {**gist._asdict(), **summary._asdict(), "problem": problem, "outline": outline}
