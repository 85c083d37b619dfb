"""Looks over the project's gists on a thread of its own: records them, and reports what they lack.

What only some gists need is imported late, since a boot should not pay for it.
"""

from __future__ import annotations

import os
import sys
import threading
import traceback
from collections.abc import Iterable
from queue import Empty, SimpleQueue

from repld_gist import catalog, folders, store
from repld_gist.catalog import Gist
from repld_gist.errors import GistError
from repld_gist.watch import File, Watcher
from repld_kernel import clock
from repld_kernel.gists.finder import rival_of
from repld_kernel.gists.modules import Modules
from repld_kernel.gists.shared_folder import SharedFolder
from repld_kernel.handle import Kernel
from repld_kernel.importing.shadowing import standard_library_first
from repld_kernel.protocol.gists import (
    DEPENDENCIES_EVENT,
    ListGistTroubles,
    ListMissingDependencies,
    MissingDependencies,
)

# The first cell comes straight after the boot, and has the interpreter to itself.
_FIRST_LOOK_SECONDS = 0.1
_INTERVAL_SECONDS = 1.0
_DECLARATION = b"__repld_deps__"


class GistChecker:
    def __init__(self, kernel: Kernel, shared: SharedFolder, links: str) -> None:
        self._kernel = kernel
        self._shared = shared
        self._links = links
        self._watcher = Watcher(kernel.project)
        self._imported: SimpleQueue[Gist] = SimpleQueue()
        self._said: set[str] = set()
        self._checked: object = None
        self._lacking: set[str] = set()

    def start(self, modules: Modules) -> None:
        self._kernel.serve(ListMissingDependencies, lambda _: self._check_now())
        self._kernel.serve(ListGistTroubles, lambda _: self._troubles())
        modules.prepare = self._prepare
        modules.explain = self._explain
        threading.Thread(target=self._run, name="repld-gists", daemon=True).start()

    def _prepare(self, gist: Gist, content: bytes) -> None:
        self._shared.refresh()
        if gist.origin == "linked":
            self._share_links(catalog.scan(self._kernel.project))
        if _DECLARATION in content and b"path:" in content:
            from repld_kernel.gists import requirements

            paths = requirements.declared_by(File(gist, content)).paths
            sys.path[:0] = [path for path in paths if path not in sys.path]
            for path in paths:
                sys.path_importer_cache.pop(path, None)  # it may have been missing last time
        self._imported.put(gist)

    def _share_links(self, seen: catalog.Catalog) -> None:
        linked = [gist for gist in seen.gists.values() if gist.origin == "linked"]
        if linked or os.path.isdir(self._links):
            from repld_kernel.gists import link_folder

            link_folder.refresh(self._links, linked)

    def _explain(self, gist: Gist, error: ImportError) -> None:
        files = _declaring([File.read(gist)])
        if files and not hasattr(error, "__notes__") and (note := self._check(files)[1]):
            error.add_note(note)

    def _check(self, files: list[File]) -> tuple[MissingDependencies, str]:
        """What these gists lack, as data and in words."""
        self._shared.refresh()
        from repld_kernel.gists import requirements

        with standard_library_first(self._kernel.project):  # reading a package's metadata imports `email`
            report = requirements.check(files, self._shared.path)
        return report, requirements.explain(report)

    def _check_now(self) -> MissingDependencies:
        return self._check(_declaring(self._files_now()))[0]

    def _troubles(self) -> dict[str, list[str]]:
        from repld_kernel.gists.troubles import troubles_of

        return {file.gist.name: troubles_of(file, self._check([file])[0]) for file in self._files_now()}

    def _files_now(self) -> Iterable[File]:
        watcher = Watcher(self._kernel.project)
        watcher.poll()
        return watcher.files.values()

    def _run(self) -> None:
        imported = self._wait_for_imports(_FIRST_LOOK_SECONDS)
        while True:
            try:
                self._look(imported)
            except Exception:
                self._say_once(f"repld could not check the gists.\n{traceback.format_exc()}")
            imported = self._wait_for_imports(_INTERVAL_SECONDS)

    def _wait_for_imports(self, seconds: float) -> set[Gist]:
        try:
            first = self._imported.get(timeout=seconds)
        except Empty:
            return set()
        return {first, *(self._imported.get() for _ in range(self._imported.qsize()))}

    def _look(self, imported: set[Gist]) -> None:
        before = self._watcher.files
        if self._watcher.poll():
            self._share_links(self._watcher.catalog)
        edited = [file.gist for name, file in self._watcher.files.items() if before.get(name) != file]
        self._check_dependencies()
        self._register(imported | {gist for gist in edited if gist.origin == "local"})
        for gist in edited:
            if rival := rival_of(gist.name):
                self._say_once(f"`import {gist.name}` gives {rival}, not the gist {gist.path}. Rename the gist.")

    def _register(self, gists: set[Gist]) -> None:
        projects: dict[str, dict[str, str]] = {}
        for gist in gists:
            if gist.origin != "global" and not gist.private:
                from repld_gist.describe import summarise

                projects.setdefault(folders.project_of(gist.path), {})[gist.path] = summarise(gist.path).description
                clock.sleep(0.001)  # lets a waiting cell have the interpreter
        try:
            for project, descriptions in projects.items():
                store.register(project, descriptions)
        except GistError as error:
            self._say_once(f"Gists cannot be recorded for linking. {error}")

    def _check_dependencies(self) -> None:
        files = _declaring(self._watcher.files.values())
        # An install changes the date of a folder on the path.
        state = files and (files, [os.stat(each).st_mtime_ns for each in sys.path if os.path.isdir(each)])
        if state == self._checked or not (files or self._lacking):
            return
        self._checked = state
        report, in_words = self._check(files)
        before = self._lacking
        self._lacking = {*report["problems"], *(each["requirement"] for each in report["missing"])}
        if self._lacking - before:
            self._announce(in_words, quiet=False)
        elif before and not self._lacking:
            self._announce("No gist lacks a dependency any more.", quiet=True)

    def _announce(self, content: str, *, quiet: bool) -> None:
        self._kernel.retract(lambda event: event["meta"].get("kind") == DEPENDENCIES_EVENT)
        self._kernel.emit(DEPENDENCIES_EVENT, content, quiet=quiet)

    def _say_once(self, content: str) -> None:
        if content not in self._said:
            self._said.add(content)
            self._kernel.emit("gist", content)


def _declaring(files: Iterable[File]) -> list[File]:
    return [file for file in files if _DECLARATION in file.content]
