"""Decides, for each handler of the removed API, on its new parameters or on why it has to stay."""

from __future__ import annotations

import keyword
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import libcst as cst

from repld_gist.concrete.nodes import assigned_to, descendants, last_name, literal_of, text_of
from repld_gist.concrete.tree import Tree
from repld_gist.lint.migration import Unsafe
from repld_gist.lint.migration.reads import Read, Reads
from repld_gist.lint.migration.schema import Property, is_scalar, literal, read_properties
from repld_gist.source import Unparsable
from repld_gist.tools.removed_api import DECLARATION, PREFIX, Entry, RemovedApi, properties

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
        return {each.value for each in descendants(cst.parse_expression(self.annotation)) if isinstance(each, cst.Name)}


@dataclass(frozen=True)
class Move:
    handler: cst.FunctionDef
    description: str
    parameters: list[Parameter]
    reads: list[Read]


class Plan:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._api = RemovedApi(tree.source)
        self.entries = self._api.entries
        # The bridge's reader says what belongs to the removed API, so that lint names just what hosts are not offered.
        nodes = tree.statements if (lines := self._api.lines) else ()
        self.declarations = [each for each in nodes if assigned_to(each, DECLARATION) and tree.line(each) in lines]
        self.old_handlers = [each for each in nodes if isinstance(each, cst.FunctionDef) and tree.line(each) in lines]
        self.moves: list[Move] = []
        self.obstacles: dict[cst.FunctionDef, str] = {}
        for handler in self.old_handlers:
            try:
                self.moves.append(self._move(handler))
            except Unsafe as obstacle:
                self.obstacles[handler] = str(obstacle)

    def is_spent(self, moves: list[Move]) -> bool:
        """Whether after these moves the handlers say all that the list does."""
        if not self._tree.is_verbatim or len(self.declarations) != 1 or self._mentions[DECLARATION] != 1:
            return False
        moved = [self._api.entry_for(move.handler.name.value) for move in moves]
        return all(entry and (entry in moved or self._was_moved(entry)) for entry in self.entries)

    def _was_moved(self, entry: Entry) -> bool:
        """Whether a typed handler already has the entry's parameters and descriptions."""
        for node in self._tree.statements.keys() - set(self.old_handlers):
            if isinstance(node, cst.FunctionDef) and self._api.entry_for(node.name.value) is entry:
                named = {each.name.value for each in node.params.children if isinstance(each, cst.Param)}
                said = _words(" ".join(filter(None, map(text_of, descendants(node)))))
                if named >= properties(entry).keys() and all(_words(each) in said for each in _descriptions(entry)):
                    return True
        return False

    @cached_property
    def _mentions(self) -> Counter[str | None]:
        """How often each name occurs, also as an attribute or a string, by which `getattr` could reach it."""
        return Counter(
            node.value if isinstance(node, cst.Name | cst.FormattedStringText) else text_of(node)
            for node in descendants(self._tree.module)
        )

    def _move(self, handler: cst.FunctionDef) -> Move:
        if (entry := self._api.entry_for(handler.name.value)) is None:
            raise Unsafe(f"no literal entry in {DECLARATION} gives its types")
        if not self._tree.is_verbatim:
            raise Unsafe("the file has syntax that libcst cannot write back")
        mentions = self._mentions
        if mentions[DECLARATION] > 1 or sum(each["name"] == entry["name"] for each in self.entries if each) > 1:
            raise Unsafe(f"{DECLARATION} is used elsewhere, or lists it twice")
        if self._tree.parent(handler) is not self._tree.module:
            raise Unsafe("it is defined conditionally")
        if handler.decorators or mentions[handler.name.value] > 1 or mentions[PREFIX]:
            raise Unsafe("other code may call it with a dict")
        declared, reads = read_properties(entry), Reads(self._tree, handler)
        if re.search("[\ud800-\udfff]", entry.get("description", "")):
            raise Unsafe("its description has a lone surrogate, which no docstring may")
        if unknown := {read.key for read in reads.all} - {each.name for each in declared}:
            raise Unsafe(f"it reads {min(unknown)!r}, which its schema lacks")
        parameters = [_parameter(each, reads) for each in declared]
        if taken := self._rebound({name for parameter in parameters for name in parameter.names()}):
            raise Unsafe(f"the module binds `{taken}`, which may change what an annotation means")
        parameters.sort(key=lambda each: each.default is not None)
        return Move(handler, entry.get("description", ""), parameters, reads.all)

    def _rebound(self, names: set[str]) -> str | None:
        """One of these that the module binds, other than by importing it from `typing` unchanged."""
        imports = [each for each in self._tree.statements if isinstance(each, cst.ImportFrom)]
        from_typing = [each for each in imports if last_name(each.module) == "typing" and not each.relative]
        if names and any(isinstance(each.names, cst.ImportStar) for each in imports if each not in from_typing):
            return "*"
        scope = self._tree.scopes[self._tree.module]
        for name in sorted(names):
            meanings = {each.name for each in scope.get_qualified_names_for(name)} if scope else set()
            if meanings - {f"typing.{name}", f"builtins.{name}"}:
                return name
        return None


def _descriptions(entry: Entry) -> list[str]:
    described = [entry, *properties(entry).values()]
    return [str(each.get("description", "")) for each in described if isinstance(each, dict)]


def _words(text: str) -> str:
    return " ".join(text.split())


def _parameter(declared: Property, uses: Reads) -> Parameter:
    name = declared.name
    if not _PARAMETER_NAME.fullmatch(name) or keyword.iskeyword(name):
        raise Unsafe(f"{name!r} cannot be a parameter's name")
    if name == "args" or name == uses.name:
        raise Unsafe(f"it already uses the name `{name}`")
    uses.check_name_is_free(name)
    reads = [read for read in uses.all if read.key == name]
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


def _value(node: cst.BaseExpression | None) -> object:
    """A fallback's value. One that depends on a variable gives its node, which equals nothing else."""
    try:
        return node and literal_of(cst.Module([]).code_for_node(node))
    except (ValueError, TypeError, Unparsable):
        return node
