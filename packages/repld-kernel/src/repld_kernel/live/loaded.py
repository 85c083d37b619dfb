"""The user's own modules that the kernel has imported, and which of them imports which."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Iterable, Mapping
from threading import get_ident
from types import CodeType, FunctionType, ModuleType
from typing import Any

from repld_kernel.importing.loaders import LiveLoader
from repld_kernel.work.contents import digest_of


class Loaded:
    """One run of a module's file, whether or not it succeeded."""

    def __init__(self, module: ModuleType, name: str, path: str, content: bytes) -> None:
        self.module = module
        self.namespace: dict[str, Any] = vars(module)
        self.name = name
        self.path = path
        self.content: bytes | None = content
        """The source that the module has been brought up to. None once its file has gone."""
        self.on_disk: bytes | None = content
        self.first_source = content
        self.first_code: CodeType | None = None
        self.loading_on: int | None = get_ident()
        """The thread that is still running its top level."""
        self.failed = ""
        """The error that its top level raised."""
        self.moved = False
        """It is now found at another path, which its functions do not know yet."""
        self.began = LiveLoader.generation = LiveLoader.generation + 1
        """Its place in the order in which modules began to load."""
        self.first_began = self.began
        """The same for the first run of its file."""
        self.rank = 0
        """Modules are ranked as they finish loading, so those that one imports come before it."""
        self.error: str | None = None
        """Why the source on disk is not in effect."""
        self.superseded: dict[str, Any] | None = None
        """Its variables before `importlib.reload`, until those who imported them have followed."""
        self.marks: dict[str, object] = {}
        """Of each variable, as the module's own statements left it."""
        self.imports: set[str] = set()
        self.seen_imports: set[object] = set()

    @property
    def gist_loader(self) -> LiveLoader | None:
        loader = self.namespace.get("__loader__")
        return loader if isinstance(loader, LiveLoader) else None

    @property
    def behind(self) -> bool:
        return self.on_disk != self.content or self.moved

    def absolute(self, name: str, level: int) -> str:
        """The full name of a module that it imports. Empty if the import is bound to fail."""
        try:
            return importlib.util.resolve_name("." * level + name, self.namespace.get("__package__"))
        except ImportError:
            return ""

    def imported(self, name: str, level: int) -> dict[str, Any]:
        return namespace_of(self.absolute(name, level))


class Modules:
    """Any thread may import, and a cancel may land anywhere, so there is no lock: each step is one operation."""

    def __init__(self) -> None:
        self.by_name: dict[str, Loaded] = {}
        self.by_namespace: dict[int, Loaded] = {}
        self.packages: set[str] = set()
        """Those around the modules. A namespace package has no file of its own."""
        self._importers: dict[str, set[str]] = {}

    def add(self, loaded: Loaded) -> None:
        if previous := self.by_name.get(loaded.name):
            self.forget(previous)
            loaded.first_began = previous.first_began
            if previous.module is loaded.module:
                loaded.superseded = previous.superseded or loaded.namespace.copy()
        package = loaded.name
        while package := package.rpartition(".")[0]:
            self.packages.add(package)
        self.by_name[loaded.name] = self.by_namespace[id(loaded.namespace)] = loaded

    def finish(self, loaded: Loaded) -> None:
        loaded.marks = {name: deep_mark_of(name, value) for name, value in loaded.namespace.copy().items()}
        LiveLoader.generation += 1
        loaded.rank, loaded.loading_on = LiveLoader.generation, None

    def forget(self, loaded: Loaded) -> None:
        if self.by_name.get(loaded.name) is loaded:
            self.by_name.pop(loaded.name, None)
            self.by_namespace.pop(id(loaded.namespace), None)

    def set_since_import(self) -> list[str]:
        """The full names of the variables that a fresh import would not give their present values."""
        return [
            f"{loaded.name}.{name}"
            for loaded in sorted(filter(is_running, self.by_name.copy().values()), key=lambda each: each.rank)
            for name, value in loaded.namespace.copy().items()
            if loaded.marks.get(name) != deep_mark_of(name, value)
        ]

    def note_import(self, importer: Loaded, name: str, fromlist: Iterable[str] | None) -> None:
        # `import a.b` binds `a`, and so reaches every module below it. "a." stands for those.
        top = name.partition(".")[0]
        for each in (name, *(f"{name}.{each}" for each in fromlist)) if fromlist else (name, top, f"{top}."):
            importer.imports.add(each)
            self._importers.setdefault(each, set()).add(importer.name)

    def importers(self, loaded: Loaded) -> list[Loaded]:
        top, dot, _ = loaded.name.partition(".")
        names = self._importers.get(loaded.name, set()) | self._importers.get(top + dot, set())
        return [each for each in map(self.by_name.get, names) if each and is_running(each)]

    def above(self, loaded: Loaded) -> set[Loaded]:
        """The module, and all that import it, directly or not."""
        names: set[str] = set()
        fresh = {loaded.name}
        while fresh:
            names |= fresh
            packages = [f"{top}." for top in self.packages.intersection(each.partition(".")[0] for each in fresh)]
            fresh = union_of(self._importers, (*fresh, *packages)) - names
        return {loaded, *filter(None, map(self.by_name.get, names))}

    def family(self, names: Iterable[str]) -> list[Loaded]:
        """These modules, and all that they import."""
        seen = set(names)
        found = [each for each in map(self.by_name.get, seen) if each]
        for member in found:
            seen |= (fresh := member.imports - seen)
            found += filter(None, map(self.by_name.get, fresh))
        return found


def union_of(table: Mapping[str, set[str]], keys: Iterable[str]) -> set[str]:
    return set().union(*filter(None, map(table.get, keys)))


def is_running(loaded: Loaded) -> bool:
    """It has been imported, and has not been thrown out since."""
    return loaded.loading_on is None and not loaded.failed and loaded.content is not None and loaded.name in sys.modules


def mark_of(value: object) -> object:
    """Tells a value from the next one in its place, and does not keep it alive. A number's id is soon used again."""
    return type(value), hash(value) if type(value) in (float, str) else value if type(value) is int else id(value)


def deep_mark_of(name: object, value: object) -> object:
    """It also changes with what is inside the value. None for what is no state of the module's."""
    if str(name).startswith("__") or issubclass(type(value), ModuleType):
        return None
    return mark_of(value), None if type(value) is FunctionType else digest_of(value)


def namespace_of(module: str) -> dict[str, Any]:
    return getattr(sys.modules.get(module), "__dict__", {})
