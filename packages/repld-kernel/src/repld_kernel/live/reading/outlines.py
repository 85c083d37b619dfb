"""Each module's statements, and how far each is in effect. A module is parsed when an edit first concerns it."""

from __future__ import annotations

import weakref
from collections.abc import Iterable
from dataclasses import dataclass, field
from types import CodeType, FunctionType
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from repld_kernel.live.loaded import Loaded, Modules
from repld_kernel.live.reading.harmless import is_a
from repld_kernel.live.reading.lookup import class_of, wrapped_by
from repld_kernel.live.reading.statements import Statement, parse
from repld_kernel.live.reading.uses import Function
from repld_kernel.protection import nested_code


@dataclass(eq=False)
class Step:
    statement: Statement
    in_effect: Statement | None
    """The version of it that last ran: itself, an older one, or none."""
    classes: dict[str, type] = field(default_factory=dict)
    """Those that it made, as far as they are known."""
    outdated: bool = False
    """Something that it depends on has changed since."""
    stale_members: bool = False
    """It is not known which of a class's members that concerns."""
    waits: bool = False
    """It is due, but needs another statement to run first."""
    tables: tuple[str, ...] = ()
    """ORM models that it would define again, so that not even an import can run it."""

    @property
    def due(self) -> bool:
        return self.outdated or self.in_effect is not self.statement


@dataclass(eq=False)
class Outline:
    steps: list[Step]
    functions: WeakSet[FunctionType] = field(default_factory=WeakSet)
    """The module's functions that a search has found, so that none has to be searched for twice."""


class Outlines:
    def __init__(self, modules: Modules) -> None:
        self.modules = modules
        self.nodes: dict[int, tuple[weakref.ref[CodeType], Function | None]] = {}
        """What `node_of` has found during this update."""
        self._outlines: WeakKeyDictionary[Loaded, Outline] = WeakKeyDictionary()

    def of(self, loaded: Loaded) -> Outline:
        if loaded not in self._outlines:
            statements = parse(loaded.first_source, loaded.path, loaded.first_code)
            steps = [Step(each, each) for each in statements]
            later: set[str] = set()
            for step in reversed(steps):
                step.statement.expand_stars(loaded)
                if step.statement.codes:
                    step.classes = own_classes(loaded, step.statement, step.statement.uses.binds - later)
                later |= step.statement.uses.binds
            self._outlines[loaded] = Outline(steps)
        return self._outlines[loaded]

    def may_mention(self, loaded: Loaded, names: set[str]) -> bool:
        """A quick test that spares most modules from being parsed."""
        if loaded in self._outlines or loaded.first_code is None or any(each.endswith(".*") for each in loaded.imports):
            return True
        return any(not names.isdisjoint(code.co_names) for code in nested_code(loaded.first_code))

    def is_own(self, value: object) -> bool:
        """Whether it is a class of the user's, or an instance of one."""
        return vars(class_of(value)).get("__module__") in self.modules.by_name

    def source_of(self, value: Any) -> Function | None:
        """The node of the user's function that `value` is, or plainly wraps."""
        while inner := wrapped_by(value):
            value = inner[0]
        loaded = self.modules.by_namespace.get(id(value.__globals__)) if is_a(value, FunctionType) else None
        return self.node_of(loaded, value.__code__) if loaded else None

    def node_of(self, loaded: Loaded, code: CodeType) -> Function | None:
        if id(code) not in self.nodes:
            self.nodes[id(code)] = weakref.ref(code), self._search(loaded, code)
        reference, node = self.nodes[id(code)]
        return node if reference() is code else self._search(loaded, code)

    def _search(self, loaded: Loaded, code: CodeType) -> Function | None:
        for step in self.of(loaded).steps:
            for statement in filter(None, (step.statement, step.in_effect)):
                if statement.line <= code.co_firstlineno <= statement.last_line and (
                    node := statement.function_of(code)
                ):
                    return node
        return None


def own_classes(loaded: Loaded, statement: Statement, names: Iterable[str]) -> dict[str, type]:
    """Of these names, those that hold a class which the statement may have made."""
    defined = {code.co_qualname for code in statement.codes}.intersection(names)
    imported = {each.alias for each in statement.uses.imports}
    values = ((name, loaded.namespace.get(name)) for name in defined)
    return {
        name: each
        for name, each in values
        if is_a(each, type) and each.__name__ == name and (each.__module__ == loaded.name or name not in imported)
    }
