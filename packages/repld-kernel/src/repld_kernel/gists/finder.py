"""Finds gists for `import`, from a place on `sys.path` after the project's packages and before the shared ones."""

from __future__ import annotations

import importlib.util
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from itertools import dropwhile
from threading import get_ident
from types import ModuleType

from repld_gist import catalog, folders
from repld_kernel.gists.modules import Modules, Version
from repld_kernel.gists.shared_folder import SharedFolder
from repld_kernel.importing.loaders import LiveLoader

# A gist that has an installed package's name is loaded under this prefix, so that its tools still work.
ALIAS = "_repld_gist_"


class GistLoader(LiveLoader):
    def __init__(self, name: str, gist: catalog.Gist, modules: Modules, project: str) -> None:
        super().__init__(name, gist.path)
        self._gist = gist
        self._modules = modules
        self._project = project

    def exec_module(self, module: ModuleType) -> None:
        version = self._modules.versions[self.name] = Version(self._gist, self.get_data(self.path), module, get_ident())
        try:
            self.prepare(version.content)
            super().exec_module(module)
        except ImportError as error:
            self.explain(error)
            raise
        finally:
            version.loading_on = None

    def relocated(self) -> ModuleSpec | None:
        if self._gist.origin == "local" and os.path.exists(self.path):
            return None
        gist = catalog.first_file(self._project, self._gist.name)
        return _spec_of(self.name, gist, self._modules, self._project) if gist and gist != self._gist else None

    def prepare(self, content: bytes) -> None:
        self._modules.prepare(self._gist, content)

    def accept(self, content: bytes) -> None:
        module = sys.modules.get(self.name) or ModuleType(self.name)
        self._modules.versions[self.name] = Version(self._gist, content, module)

    def explain(self, error: ImportError) -> None:
        self._modules.explain(self._gist, error)


def _spec_of(name: str, gist: catalog.Gist, modules: Modules, project: str) -> ModuleSpec | None:
    return importlib.util.spec_from_file_location(name, gist.path, loader=GistLoader(name, gist, modules, project))


class GistFinder:
    def __init__(self, project: str, modules: Modules, shared: SharedFolder, links: str) -> None:
        self._project = project
        self._modules = modules
        self._shared = shared
        # The real folders, so that a spawned child process, which inherits only `sys.path`, finds gists too.
        self._entries = [folders.local_folder(project), links, folders.global_folder()]

    def install(self) -> None:
        sys.path_hooks.insert(0, self._for_entry)
        for entry in self._entries:
            sys.path_importer_cache.pop(entry, None)
        sys.path += [*self._entries, self._shared.path]

    def find_spec(self, fullname: str, target: ModuleType | None = None) -> ModuleSpec | None:
        gist = catalog.find(self._project, fullname.removeprefix(ALIAS))
        if gist is None or (gist.name == fullname and self._is_installed(fullname)):
            self._shared.refresh()  # it is searched next
            return None
        return _spec_of(fullname, gist, self._modules, self._project)

    def _for_entry(self, entry: str) -> GistFinder:
        if entry not in self._entries:
            raise ImportError("not a folder of gists")
        return self

    def _is_installed(self, name: str) -> bool:
        """Python would rank two kinds of package below a gist: namespace packages, and some editable installs."""
        libraries = (entry for entry in sys.path if entry.endswith("-packages"))
        later_finders = [*dropwhile(lambda finder: finder is not PathFinder, sys.meta_path)][1:]
        return any(os.path.isdir(f"{entry}/{name}") for entry in libraries) or any(
            finder.find_spec(name, None) for finder in later_finders if hasattr(finder, "find_spec")
        )


def rival_of(name: str) -> str | None:
    """Where `import name` leads, if that is somewhere other than to a gist."""
    try:
        spec = importlib.util.find_spec(name)
    except ValueError:
        return "a module that was put into sys.modules"
    if spec is None or isinstance(spec.loader, GistLoader):
        return None
    return spec.origin or next(iter(spec.submodule_search_locations or ()), "another module")
