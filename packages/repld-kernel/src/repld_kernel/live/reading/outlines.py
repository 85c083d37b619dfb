"""Each module's statements, and how far each is in effect. A module is parsed when an edit first concerns it."""

from __future__ import annotations

import functools
import linecache
import sys
import warnings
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
    has_run_since: bool = False
    """It has run after its module was imported."""
    acts_widely: Statement | None = None
    """This version of it acts, and leads through too much code to check that again at each edit."""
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
    copies: WeakSet[FunctionType] = field(default_factory=WeakSet)
    """Those that came back from saved state. Each shares its code with one that the module made, if that is alive."""


class Outlines:
    def __init__(self, modules: Modules, main: dict[str, Any]) -> None:
        self.modules = modules
        self.cells = Loaded(sys.modules["__main__"], "__main__", "", b"")
        """Stands for the module of the functions that cells define."""
        self.cells.namespace = main
        self.nodes: dict[int, tuple[weakref.ref[CodeType], Function | None]] = {}
        """What `node_of` has found during this update."""
        self._outlines: WeakKeyDictionary[Loaded, Outline] = WeakKeyDictionary()
        self._mentions: WeakKeyDictionary[Loaded, set[str]] = WeakKeyDictionary()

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
        if loaded not in self._mentions:
            self._mentions[loaded] = {name for code in nested_code(loaded.first_code) for name in code.co_names}
        return not names.isdisjoint(self._mentions[loaded])

    def is_own(self, value: object) -> bool:
        """Whether it is a class of the user's, or an instance of one."""
        module = vars(class_of(value)).get("__module__")
        return type(module) is str and (module in self.modules.by_name or module == "__main__")

    def home_of(self, value: object) -> Loaded | None:
        """The module, if it is a function of the user's."""
        if not is_a(value, FunctionType):
            return None
        is_of_a_cell = value.__globals__ is self.cells.namespace
        return self.cells if is_of_a_cell else self.modules.by_namespace.get(id(value.__globals__))

    def source_of(self, value: Any) -> Function | None:
        """The node of the user's function that `value` is, or plainly wraps."""
        while inner := wrapped_by(value):
            value = inner[0]
        loaded = self.home_of(value)
        return self.node_of(loaded, value.__code__) if loaded else None

    def node_of(self, loaded: Loaded, code: CodeType) -> Function | None:
        if id(code) not in self.nodes:
            self.nodes[id(code)] = weakref.ref(code), self._search(loaded, code)
        reference, node = self.nodes[id(code)]
        return node if reference() is code else self._search(loaded, code)

    def statements_around(self, loaded: Loaded, code: CodeType) -> list[Statement]:
        """Those of the module or the cell that has this code."""
        if loaded is self.cells:
            return _parse_cell("".join(linecache.getlines(code.co_filename)))
        return [step.statement for step in self.of(loaded).steps]

    def _search(self, loaded: Loaded, code: CodeType) -> Function | None:
        statements = self.statements_around(loaded, code)
        if loaded is not self.cells:
            statements += [step.in_effect for step in self.of(loaded).steps if step.in_effect and step.due]
        around = (each for each in statements if each.line <= code.co_firstlineno <= each.last_line)
        found = (each.function_at(code) if loaded is self.cells else each.function_of(code) for each in around)
        return next(filter(None, found), None)


@functools.lru_cache(maxsize=64)
def _parse_cell(source: str) -> list[Statement]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return parse(source.encode(errors="replace"), "<cell>")
    except SyntaxError:
        return []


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
