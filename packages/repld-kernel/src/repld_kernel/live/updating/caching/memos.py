"""Caches that are written by hand: a variable or an attribute in which a function keeps what it has computed.

One is emptied if it is called a cache, or if nothing but time is lost by that.
Any other may be a record, or state, and so is only named.
"""

from __future__ import annotations

import ast
import dis
import inspect
import weakref
from collections import deque
from collections.abc import Iterator
from enum import Enum
from functools import cached_property
from itertools import islice
from types import FunctionType, ModuleType
from typing import Any

from repld_kernel.live.loaded import Loaded
from repld_kernel.live.reading.footprint import Footprint
from repld_kernel.live.reading.harmless import ATOMS, is_a, package_of
from repld_kernel.live.reading.lookup import MISSING, attributes_of, closure_of, layers, look_up
from repld_kernel.live.reading.storing import Store, assignments, counts, is_empty, stores_of
from repld_kernel.live.reading.uses import Uses, parameters_of
from repld_kernel.live.updating.caching.kinds import MOST_KEYS
from repld_kernel.live.updating.caching.sites import Site
from repld_kernel.live.updating.changes import EVERYWHERE, OldResult
from repld_kernel.live.updating.prerequisites import makers_of
from repld_kernel.live.updating.stores import is_same
from repld_kernel.live.updating.workbench import Workbench
from repld_kernel.protection import nested_code

_COLLECTIONS = {dict, list, set, deque, weakref.WeakKeyDictionary, weakref.WeakValueDictionary}
_LONGEST_LITERAL = 60
_FIXED_PACKAGES = ("datetime", "decimal", "fractions", "ipaddress", "pathlib", "re", "zoneinfo")
_NEVER_THE_SAME = frozenset(
    {"next", "pop", "popleft", "uuid1", "uuid4", "uuid7", "now", "utcnow", "today", "time", "monotonic", "perf_counter"}
)


def memos_at(bench: Workbench, site: Site) -> list[Memo]:
    loaded = bench.outlines.home_of(site.value)
    node = loaded and bench.outlines.node_of(loaded, site.value.__code__)
    memos = [Memo(bench, site, loaded, store) for store in stores_of(node)] if loaded and node else []
    return [each for each in memos if each.is_worth_a_look]


def has_stored_outside_instances(site: Site) -> bool:
    """A quick test that spares most functions from being read."""
    function, code = site.value, site.value.__code__
    spaces = (function.__globals__, vars(site.owner) if site.owner else {})
    values = (*(space.get(name) for space in spaces for name in code.co_names), *closure_of(function).values())
    return dis.opmap["STORE_GLOBAL"] in code.co_code[::2] or any(map(_has_items, values))


class Memo:
    def __init__(self, bench: Workbench, site: Site, loaded: Loaded, store: Store) -> None:
        self._bench = bench
        self._function: FunctionType = site.value
        self._owner = site.owner
        self._loaded = loaded
        self._store = store
        self._only_computes: bool | None = None
        *path, name = store.chain
        first = [each.arg for each in parameters_of(store.function)][:1]
        is_mangled = name.startswith("__") and not name.endswith("__") and "." in self._function.__qualname__
        self.name = f"_{self._function.__qualname__.split('.')[-2].lstrip('_')}{name}" if is_mangled else name
        self._on_self = site.owner is not None and bool(path) and path[:1] == first
        shared = not store.rebinds and is_a(inspect.getattr_static(site.owner, self.name, None), dict)
        self.is_per_instance = self._on_self and first != ["cls"] and not shared
        # An object's other attributes are its state, which an edit leaves alone.
        self.is_worth_a_look = (
            store.is_only_a_cache if self._on_self else store.is_consulted or bool(self._module(None))
        )

    def is_filled(self, holder: Any) -> bool:
        value = self._value(holder)
        if _is_collection(value):
            return _has_items(value)
        return self._store.rebinds and value is not None and value is not MISSING

    def is_stale(self, holder: Any, since: int) -> bool:
        store, value = self._store, self._value(holder)
        module, changes = self._module(holder), self._bench.changes
        if self._title(module) in changes.records:
            return False  # it cannot be emptied, and has been named already
        if id(value) in changes.altered or (module and (id(module.namespace), self.name) in changes.rebound):
            return False  # it has just been built again
        old = changes.old_nodes.get(id(store.function), store.function)
        if not since and old is not store.function:
            before = [each.deciding for each in stores_of(old) if each.chain == store.chain]
            if [_syntax(each) for each in before] != [_syntax(store.deciding)]:
                return True
        return any(changes.affect(each, EVERYWHERE, since) for each in self._footprints(holder))

    def empty(self, holder: Any) -> None:
        changes, value, place = self._bench.changes, self._value(holder), self._place(holder)
        if not self.is_filled(holder):
            return
        module = self._module(holder)
        title = self._title(module)
        firsts = self._first_values(module)
        starts_unset = self._store.rebinds and (not firsts or any("None" in ast.unparse(each) for each in firsts))
        may_be_state = firsts is None or not (self._store.is_called_cache or self._can_be_computed_again(holder))
        if may_be_state or not (starts_unset or _is_collection(value)):
            self._name(title, module, value)
            return
        if starts_unset:
            self._assign(place, None if firsts else MISSING)
            if module:
                changes.before.setdefault((id(module.namespace), self.name), value)
        else:
            value.clear()
        changes.emptied[title] = None

    def _title(self, module: Loaded | None) -> str:
        around = self._function.__code__.co_qualname.replace(".<locals>", "").rpartition(".")[0]
        return f"{module.name if module else around or self._function.__name__}.{self.name}"

    def _place(self, holder: Any) -> Any:
        """What has the variable: a module, a class or an instance. MISSING for a closure's variable or a default."""
        *path, name = self._store.chain
        local = self._locals() | ({path[0]: holder} if self._on_self else {})
        if not path:
            return MISSING if name in local else self._loaded.module
        found = look_up(tuple(path), self._loaded.namespace, local)
        return found.value if found.whole else None

    def _locals(self) -> dict[str, Any]:
        function, code = self._function, self._function.__code__
        unknown = {each.arg: MISSING for each in parameters_of(self._store.function)}
        defaults = zip(code.co_varnames[: code.co_argcount][::-1], (function.__defaults__ or ())[::-1], strict=False)
        return closure_of(function) | unknown | dict(defaults) | (function.__kwdefaults__ or {})

    def _module(self, holder: Any) -> Loaded | None:
        place = self._place(holder)
        return self._bench.outlines.modules.by_namespace.get(id(vars(place))) if is_a(place, ModuleType) else None

    def _value(self, holder: Any) -> Any:
        place = self._place(holder)
        if place is MISSING:
            return self._locals()[self.name]
        if self.name in (private := _private_attributes(place)):
            return private[self.name]
        value = inspect.getattr_static(place, self.name, MISSING)
        if inspect.ismemberdescriptor(value):  # one of its `__slots__`
            return MISSING if is_a(place, type) else getattr(place, self.name, MISSING)
        return MISSING if self._store.rebinds and self.name not in attributes_of(place) else value

    def _assign(self, place: Any, value: object) -> None:
        if place is MISSING:
            cells = dict(zip(self._function.__code__.co_freevars, self._function.__closure__ or (), strict=True))
            cells[self.name].cell_contents = None
        elif self.name in (private := _private_attributes(place)):
            private[self.name] = None
        elif value is MISSING:
            (type if is_a(place, type) else object).__delattr__(place, self.name)
        else:
            (type if is_a(place, type) else object).__setattr__(place, self.name, value)

    def _first_values(self, module: Loaded | None) -> list[ast.expr] | None:
        """None if it is more than a cache."""
        is_of_a_cell = self._place(None) is self._bench.outlines.cells.module  # so any other cell may read it
        if not self._store.is_only_a_cache or (is_of_a_cell and not self._store.is_private):
            return None
        makers = makers_of(self._bench, (id(module.namespace), self.name)) if module else []
        firsts = self._first_values_nearby
        for home in {loaded for loaded, _ in makers} - {self._loaded}:
            there = self._store.first_values(step.statement for step in self._bench.steps(home))
            firsts = None if there is None or firsts is None else firsts + there
        return firsts

    @cached_property
    def _first_values_nearby(self) -> list[ast.expr] | None:
        return self._store.first_values(self._bench.outlines.statements_around(self._loaded, self._function.__code__))

    def _can_be_computed_again(self, holder: Any) -> bool:
        """Unlike a session, which may have been changed since, a receipt, which took an action, or a serial number."""
        value = self._value(holder)
        is_table = is_a(value, dict) and not self._store.rebinds
        if not (is_table or self._store.rebinds) or not all(
            map(_is_fixed, dict.copy(value).values() if is_table else [value])
        ):
            return False
        if self._only_computes is None:
            self._only_computes = all(map(self._is_repeatable, self._footprints(holder)))
        return self._only_computes

    def _is_repeatable(self, footprint: Footprint) -> bool:
        if footprint.finish(unless_it_acts=True).acts or not _NEVER_THE_SAME.isdisjoint(footprint.names):
            return False
        return not any(
            map(counts, filter(None, map(self._bench.outlines.source_of, [self._function, *footprint.called])))
        )

    def _footprints(self, holder: Any) -> Iterator[Footprint]:
        store, value = self._store, self._value(holder)
        keys = [*islice(dict.copy(value), MOST_KEYS)] if is_a(value, dict) else []
        yield Footprint.of_part(self._bench.outlines, self._function, store.function, store.deciding, holder, keys)
        yield from self._callers()

    def _callers(self) -> Iterator[Footprint]:
        """A helper that calls what it is given keeps the results of its callers' code."""
        bench, helper = self._bench, self._function.__name__
        given = [each.arg for each in parameters_of(self._store.function)]
        names = bench.dependents.users_of(helper) & bench.changes.names
        scope = bench.scope if names and Uses(self._store.deciding, given).calls_locals else ()
        values = (loaded.namespace.get(name) for loaded in scope for name in names & loaded.namespace.keys())
        for value in {id(each): each for each in values}.values():
            owner = value if is_a(value, type) else None
            for each in (one for member in (vars(owner).values() if owner else [value]) for one in layers(member)):
                if is_a(each, FunctionType) and any(helper in code.co_names for code in nested_code(each.__code__)):
                    yield Footprint.of_call(bench.outlines, each, owner)

    def _name(self, title: str, module: Loaded | None, value: object) -> None:
        reset = self._reset(module, value) if module else ""
        if reset is not None and module and self._store.is_consulted:
            self._bench.changes.old_results.append(OldResult(module, self.name, reset))
        elif reset is not None:
            self._bench.changes.records[title] = None

    def _reset(self, loaded: Loaded, value: object) -> str | None:
        """Code that gives it its first value. Empty if only a fresh import can, and None if it has that value."""
        target = f"{loaded.name}.{self.name}"
        statements = (step.statement for step in self._bench.steps(loaded))
        makers = [node for each in statements if self.name in each.uses.binds | each.modifies for node in each.nodes]
        if not makers:
            return f"del {target}"
        firsts = [value for target, value in assignments(makers[0]) if getattr(target, "id", None) == self.name]
        if makers[1:] or not firsts:
            return ""
        first = firsts[0]
        text = ast.unparse(first)
        if is_empty(first) and text != "None":
            return f"{target}.clear()"
        try:
            initial = ast.literal_eval(first)
        except (ValueError, TypeError):
            return ""
        if is_same(initial, value) or (type(value) is dict and _has_same_items(initial, value)):
            return None
        return f"{target} = {text}" if len(text) <= _LONGEST_LITERAL else ""


def _private_attributes(instance: Any) -> dict[str, Any]:
    """A pydantic model keeps them outside its `__dict__`."""
    is_model = package_of(type(type(instance))) == "pydantic"
    return (is_model and getattr(instance, "__pydantic_private__", None)) or {}


def _is_fixed(value: Any) -> bool:
    """No code that was handed it can have changed it."""
    if is_a(value, tuple) or is_a(value, frozenset):
        return all(map(_is_fixed, value))
    return type(value) in ATOMS or is_a(value, Enum) or package_of(value) in _FIXED_PACKAGES


def _has_items(value: Any) -> bool:
    kinds: set[Any] = _COLLECTIONS.intersection(type(value).__mro__)
    return any(kind.__len__(value) for kind in kinds)


def _is_collection(value: object) -> bool:
    return not _COLLECTIONS.isdisjoint(type(value).__mro__)


def _has_same_items(initial: object, value: dict[Any, Any]) -> bool:
    return type(initial) is dict and len(initial) == len(value) and is_same((*initial.items(),), (*value.items(),))


def _syntax(nodes: list[ast.AST]) -> list[str]:
    return [ast.dump(each) for each in nodes]
