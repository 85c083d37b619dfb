"""Judges whether a gist's tool gives the same result on any thread, so that it need not wait for the main one."""

from __future__ import annotations

import ast
import functools

from repld_gist import catalog
from repld_gist.source import Source, Unparsable, imported_names
from repld_gist.watch import File
from repld_kernel.gists.finder import rival_of
from repld_kernel.work.cells.ordering.libraries import is_plain_name

# What a wrapper of an API tends to import. None of it keeps state in a thread.
_PLAIN_LIBRARIES = frozenset(
    {"aiohttp", "httpx", "requests", "urllib3", "websockets"}
    | {"annotated_types", "pydantic", "typing_extensions"}
    | {"bs4", "dateutil", "dotenv", "yaml"}
)


def suits_any_thread(project: str, name: str) -> bool:
    """Whether the gist, and each gist that it imports, names only what behaves the same on any thread."""
    pending = [catalog.first_file(project, name)]
    for gist in pending:
        for dotted in _outside_names(File.read(gist)) if gist else ():
            package = dotted.partition(".")[0]
            if is_plain_name(dotted) or package in _PLAIN_LIBRARIES:
                continue
            if (imported := catalog.find(project, package)) is None or rival_of(package):
                return False
            if imported not in pending:
                pending.append(imported)
    return True


@functools.lru_cache(256)
def _outside_names(file: File) -> set[str]:
    """What a gist imports anywhere, what it takes from those modules, and the built-in functions that it calls."""
    try:
        nodes = list(ast.walk(Source(file.content).tree))
    except Unparsable:
        return set()  # its import fails on any thread
    names = {name for node in nodes for name in imported_names(node)}
    modules = {each.asname or each.name: each.name for node in nodes if type(node) is ast.Import for each in node.names}
    for node in nodes:
        match node:
            case ast.Attribute(ast.Name(module), attribute) if module in modules:
                names.add(f"{modules[module]}.{attribute}")
            case ast.Call(ast.Name(function)):
                names.add(f"builtins.{function}")
    return names
