"""Lets `inspect` find the source of a class that a cell defined, though `__main__` has no file."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Hashable, Mapping
from types import CodeType, FunctionType
from typing import Any
from weakref import WeakKeyDictionary

from repld_kernel.importing.patching import replace
from repld_kernel.tasks.task import Task


class ClassSources:
    """`newest` has, by name, the class body that was compiled last. `restored` has the file of a restored class."""

    def __init__(self, newest: Mapping[str, CodeType], restored: Mapping[type, str]) -> None:
        self._newest = newest
        self._restored = restored
        self._before: dict[str, CodeType] = {}
        self._redefined: WeakKeyDictionary[type, CodeType] = WeakKeyDictionary()
        self._file_of = inspect.getfile

    def before_code(self, task: Task) -> None:
        """A class that this cell may redefine keeps the body that made it."""
        before, self._before = self._before, dict(self._newest)
        for name, body in before.items():
            if body is not self._before[name] and (old := _class_named(name)) is not None and isinstance(old, Hashable):
                self._redefined.setdefault(old, body)

    def getfile(self, object: Any) -> str:
        if inspect.isclass(object) and getattr(object, "__module__", None) == "__main__":
            if object in self._restored:
                return self._restored[object]
            name = object.__qualname__
            # Its methods know their cell, also for a class that a function makes.
            methods = [each.__code__ for each in vars(object).values() if type(each) is FunctionType]
            own = [code for code in methods if code.co_qualname.startswith(f"{name}.")]
            for code in filter(None, [*own, self._redefined.get(object), self._newest.get(name)]):
                return code.co_filename
        return self._file_of(object)


def install(newest: Mapping[str, CodeType], restored: Mapping[type, str]) -> Callable[[Task], None]:
    """Returns the hook to run before each cell."""
    sources = ClassSources(newest, restored)
    replace(inspect, "getfile", sources.getfile)
    return sources.before_code


def _class_named(qualified_name: str) -> type | None:
    found: Any = sys.modules["__main__"]
    for name in qualified_name.split("."):
        if not issubclass(type(found := vars(found).get(name)), type):
            return None
    return found  # type: ignore[no-any-return]
