"""Lets `inspect` find the source of a class that a cell defined, though `__main__` has no file."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from types import CodeType, FunctionType
from typing import Any

from repld_kernel.importing.patching import replace


def install(class_sources: Mapping[str, CodeType], restored: Mapping[type, str]) -> None:
    file_of = inspect.getfile

    def getfile(object: Any) -> str:
        if inspect.isclass(object) and getattr(object, "__module__", None) == "__main__":
            if object in restored:
                return restored[object]
            # Its methods know their cell, which may not be the latest that defined a class of this name.
            methods = [each.__code__ for each in vars(object).values() if type(each) is FunctionType]
            own = [code for code in methods if code.co_qualname.startswith(f"{object.__qualname__}.")]
            for code in filter(None, [*own, class_sources.get(object.__qualname__)]):
                return code.co_filename
        return file_of(object)

    replace(inspect, "getfile", getfile)
