"""An index, by name alone, of what may depend on what. It picks the few statements that are worth a `Footprint`.

Entries are only ever added. One that no longer holds costs a needless look, and changes no result.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from types import ModuleType
from weakref import WeakSet

from repld_kernel.live.loaded import Loaded, is_running, union_of
from repld_kernel.live.reading.footprint import Footprint
from repld_kernel.live.reading.harmless import is_a, is_compiled, is_harmless
from repld_kernel.live.reading.lookup import MISSING, look_up
from repld_kernel.live.reading.outlines import Outlines
from repld_kernel.live.reading.statements import Statement
from repld_kernel.live.reading.uses import Reference, Role


class Dependents:
    def __init__(self, outlines: Outlines) -> None:
        self._outlines = outlines
        self._leads_to: dict[str, set[str]] = defaultdict(set)
        """For each name, the variables of the statements that mention it."""
        self._homes: dict[str, set[str]] = defaultdict(set)
        """For each variable, the short names of its modules, by which `getattr` reaches it."""
        self._readers: dict[str, set[str]] = defaultdict(set)
        """For each name, the modules that look at it while they are imported."""
        self._statements: WeakSet[Statement] = WeakSet()
        self._modules: set[Loaded] = set()

    def add_module(self, loaded: Loaded) -> bool:
        """Whether it has statements that are new to the index."""
        self._modules.add(loaded)
        new = [step.statement for step in self._outlines.of(loaded).steps if step.statement not in self._statements]
        for statement in new:
            self.add(loaded, statement)
        return bool(new)

    def add(self, loaded: Loaded, statement: Statement) -> None:
        self._statements.add(statement)
        uses, node = statement.uses, statement.definition
        for each in uses.imports:
            self._leads_to[each.name or each.module.rpartition(".")[2]].add(each.alias)
        if statement.only_imports:
            variables = uses.binds
        else:
            variables, read = uses.binds | statement.modifies, set(statement.names)
            if node and any(_may_register(each, loaded) for each in uses.references):
                variables.update(name for _, name in Footprint.of_named_calls(self._outlines, uses, loaded).modifies)
                read.update([node.name] if is_compiled(loaded.namespace.get(node.name)) else ())
            for name in statement.mentions:
                self._leads_to[name] |= variables
            for name in read:
                self._readers[name].add(loaded.name)
        for name in variables:
            self._homes[name].add(loaded.name.rpartition(".")[2])

    def spread(self, names: set[str], scope: set[Loaded], *, through_modules: bool = True) -> None:
        """Add to `names` those of all that may depend on them. Modules in `scope` are parsed as they turn up."""
        unread, fresh = scope - self._modules, names
        while fresh:
            if found := {each for each in unread if self._outlines.may_mention(each, fresh)}:
                for loaded in found:
                    self.add_module(loaded)
                unread, fresh = unread - found, names
            fresh = (union_of(self._leads_to, fresh) | union_of(self._homes, fresh if through_modules else ())) - names
            names |= fresh

    def users_of(self, name: str) -> set[str]:
        return self._leads_to.get(name, set())

    def readers(self, names: Iterable[str], scope: set[Loaded]) -> list[Loaded]:
        found = map(self._outlines.modules.by_name.get, union_of(self._readers, names))
        return [each for each in found if each and each in scope and is_running(each)]

    def let_go(self) -> None:
        """Of the modules that have been thrown out."""
        self._modules.intersection_update(self._outlines.modules.by_name.copy().values())


def _may_register(reference: Reference, loaded: Loaded) -> bool:
    """Whether it is a decorator, other than a plain one such as `dataclass`."""
    if reference.role not in (Role.DECORATE, Role.DECORATE_BY_CALL):
        return False
    found = look_up(reference.chain, loaded.namespace, {})
    return not (is_harmless(found.value) and (found.owner is MISSING or is_a(found.owner, ModuleType)))
