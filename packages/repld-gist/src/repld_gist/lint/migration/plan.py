"""Decides, for each handler of the removed API, on its new parameters or on why it has to stay."""

from __future__ import annotations

import ast
import keyword
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from repld_gist.lint.migration import removed_api
from repld_gist.lint.migration.reads import Read, check_name_is_free, find_reads, names_in
from repld_gist.lint.migration.removed_api import DECLARATION, Entry, Unsafe
from repld_gist.lint.migration.schema import Property, is_scalar, literal, read_properties
from repld_gist.source import Function, Source
from repld_gist.tools import PREFIX

TYPING_NAMES = ("Annotated", "Any", "Literal")
_PARAMETER_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,63}")


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: str
    default: str | None = None
    keeps_fallbacks: bool = False
    """The default is None, and each read still supplies the fallback that it gave to `get`."""

    def names(self) -> set[str]:
        """What the annotation needs in scope."""
        return {node.id for node in ast.walk(ast.parse(self.annotation)) if isinstance(node, ast.Name)}


@dataclass(frozen=True)
class Move:
    handler: Function
    description: str
    parameters: list[Parameter]


class Plan:
    def __init__(self, source: Source) -> None:
        self.declarations = removed_api.declarations(source)
        self.entries = [entry for each in self.declarations for entry in removed_api.entries(each)]
        self.moves: list[Move] = []
        self.obstacles: dict[Function, str] = {}
        self._tree = source.tree
        self._handlers = removed_api.handlers(source)
        for handler in self._handlers:
            entry = self._entry_for(handler)
            if removed_api.takes_one_dict(handler, entry):
                try:
                    self.moves.append(self._move(handler, entry))
                except Unsafe as obstacle:
                    self.obstacles[handler] = str(obstacle)

    def spent_entries(self, moves: list[Move]) -> list[Entry] | None:
        """The list's entries, if after these moves the handlers say all that it does."""
        if len(self.declarations) != 1 or self._mentions[DECLARATION] != 1:
            return None
        moved = [self._entry_for(move.handler) for move in moves]
        spent = [entry for entry in self.entries if entry and (entry in moved or self._was_moved(entry))]
        return spent if len(spent) == len(self.entries) else None

    def _entry_for(self, handler: Function) -> Entry | None:
        return next((each for each in self.entries if each and PREFIX + each["name"] == handler.name), None)

    def _was_moved(self, entry: Entry) -> bool:
        """Whether a typed handler already has the entry's parameters and descriptions."""
        return any(
            self._entry_for(handler) is entry
            and not removed_api.takes_one_dict(handler, entry)
            and {each.arg for each in removed_api.parameters(handler)} >= removed_api.properties(entry).keys()
            and all(_words(each) in _words(" ".join(_strings(handler))) for each in _descriptions(entry))
            for handler in self._handlers
        )

    @cached_property
    def _mentions(self) -> Counter[str]:
        """How often each name occurs, also as an attribute or a string, by which `getattr` could reach it."""
        found = Counter(_strings(self._tree))
        for node in ast.walk(self._tree):
            found.update(names_in(node))
            if isinstance(node, ast.Attribute):
                found[node.attr] += 1
        return found

    def _move(self, handler: Function, entry: Entry | None) -> Move:
        if entry is None:
            raise Unsafe(f"no literal entry in {DECLARATION} gives its types")
        mentions = self._mentions
        if mentions[DECLARATION] > 1 or sum(each["name"] == entry["name"] for each in self.entries if each) > 1:
            raise Unsafe(f"{DECLARATION} is used elsewhere, or lists it twice")
        if handler not in self._tree.body:
            raise Unsafe("it is defined conditionally")
        if handler.decorator_list or mentions[handler.name] > 1 or mentions[PREFIX]:
            raise Unsafe("other code may call it with a dict")
        properties, reads = read_properties(entry), find_reads(handler)
        if re.search("[\ud800-\udfff]", entry.get("description", "")):
            raise Unsafe("its description has a lone surrogate, which no docstring may")
        if unknown := {read.key for read in reads} - {each.name for each in properties}:
            raise Unsafe(f"it reads {min(unknown)!r}, which its schema lacks")
        parameters = [_parameter(handler, each, [r for r in reads if r.key == each.name]) for each in properties]
        needed = {name for parameter in parameters for name in parameter.names()}
        if needed and (taken := self._rebound & {"*", *needed}):
            raise Unsafe(f"the module binds `{min(taken)}`, which may change what an annotation means")
        return Move(handler, entry.get("description", ""), sorted(parameters, key=lambda p: p.default is not None))

    @cached_property
    def _rebound(self) -> set[str]:
        """The module's own global names, apart from what it imports from `typing` unchanged."""
        found: set[str] = set()
        pending: list[ast.AST] = list(self._tree.body)
        while pending:
            node = pending.pop()
            if isinstance(node, ast.ImportFrom) and node.module == "typing":
                found.update(each.asname for each in node.names if each.asname)
                continue
            if not (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)):
                found.update(names_in(node))
            if not isinstance(node, Function | ast.ClassDef | ast.Lambda):
                pending.extend(ast.iter_child_nodes(node))
        return found


def _descriptions(entry: Entry) -> list[str]:
    described = [entry, *removed_api.properties(entry).values()]
    return [str(each.get("description", "")) for each in described if isinstance(each, dict)]


def _strings(root: ast.AST) -> list[str]:
    return [node.value for node in ast.walk(root) if isinstance(node, ast.Constant) and isinstance(node.value, str)]


def _words(text: str) -> str:
    return " ".join(text.split())


def _parameter(handler: Function, declared: Property, reads: list[Read]) -> Parameter:
    name = declared.name
    if not _PARAMETER_NAME.fullmatch(name) or keyword.iskeyword(name):
        raise Unsafe(f"{name!r} cannot be a parameter's name")
    if name == "args" or name == removed_api.parameters(handler)[0].arg:
        raise Unsafe(f"it already uses the name `{name}`")
    check_name_is_free(handler, name, reads)
    if declared.required:
        return Parameter(name, declared.annotation(or_none=False))
    if any(read.strict for read in reads):
        raise Unsafe(f"it reads the optional {name!r} without `get`")
    fallbacks = [_value(read.fallback) for read in reads]
    if "default" in declared.schema:
        fallbacks.append(declared.schema["default"])
    default = fallbacks[0] if fallbacks else None
    agreed = all(type(each) is type(default) and each == default for each in fallbacks)
    if agreed and is_scalar(default) and (default is None or declared.admits(default)):
        return Parameter(name, declared.annotation(or_none=default is None), literal(default))
    if "default" in declared.schema and not (agreed and reads):
        raise Unsafe(f"its schema's default for {name!r} is not the one in its code")
    if declared.admits(None):
        raise Unsafe(f"a null {name!r} could not be told from a missing one")
    return Parameter(name, declared.annotation(or_none=True), "None", keeps_fallbacks=True)


def _value(node: ast.expr | None) -> object:
    """A fallback's value. One that depends on a variable gives its node, which equals nothing else."""
    try:
        return node and ast.literal_eval(node)
    except (ValueError, TypeError):
        return node
