"""Why a gist would not import in this kernel, as far as that shows without running it."""

from __future__ import annotations

import functools
import importlib.util
import sys

from repld_gist.source import Source, Unparsable, imported_names
from repld_gist.watch import File
from repld_kernel.gists import requirements
from repld_kernel.gists.finder import rival_of
from repld_kernel.protocol.gists import MissingDependencies


def troubles_of(file: File, report: MissingDependencies) -> list[str]:
    name = file.gist.name
    found = [f"`import {name}` gives {rival}, not this gist. Rename it."] if (rival := rival_of(name)) else []
    found += report["problems"]
    if missing := [each["requirement"] for each in report["missing"]]:
        found.append(f"It needs {', '.join(missing)}, which the `repld` pane offers to install.")
    # A gist that adds to the path finds more than can be seen from here.
    elif not requirements.declared_by(file).paths and b"sys.path" not in file.content:
        found += [f"It imports {each}, which is not installed." for each in _imports(file) if not _exists(each)]
    return found


@functools.lru_cache(256)
def _imports(file: File) -> list[str]:
    """The top-level packages that it imports under no `if` or `try`."""
    try:
        statements = Source(file.content).tree.body
    except Unparsable:
        return []
    return list(dict.fromkeys(name.partition(".")[0] for each in statements for name in imported_names(each)))


def _exists(package: str) -> bool:
    return package in sys.modules or importlib.util.find_spec(package) is not None
