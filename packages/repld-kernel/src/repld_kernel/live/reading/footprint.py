"""What running a statement would depend on, what it would modify, and whether it could reach outside.

Names are looked up in the live modules, and calls are followed into the user's own functions. A call on a
local value cannot be followed. But a local can only hold what the code got from outside names or from calls.
So if all of those are harmless, so is the call.

In a framework, the calls on local values may lead to nearly all of it. Such a footprint is left unfinished.
"""

from __future__ import annotations

import ast
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from functools import partial
from itertools import repeat
from types import FunctionType, MethodType, ModuleType
from typing import Any

from repld_kernel.live.loaded import Loaded
from repld_kernel.live.reading import harmless
from repld_kernel.live.reading.arguments import changes_arguments, only_keeps
from repld_kernel.live.reading.handing import Handed, Reach, Recipients
from repld_kernel.live.reading.harmless import ATOMS, is_a
from repld_kernel.live.reading.lookup import (
    ANY_NAME,
    MISSING,
    Found,
    Symbol,
    attributes_of,
    closure_of,
    layers,
    look_up,
    parts_of,
    wrapped_by,
)
from repld_kernel.live.reading.outlines import Outlines
from repld_kernel.live.reading.statements import uses_of
from repld_kernel.live.reading.uses import MUTATORS, Function, Reference, Role, Uses, parameters_of

IMPORTERS = frozenset({"import_module", "__import__"})
_MOST_VALUES = 50_000
MANY_CALLS = 500
_VALIDATED = ("model_config", "__attrs_attrs__")
CONSTRUCTORS = ("__new__", "__init__", "__post_init__", "__attrs_post_init__", "model_post_init")
_BUILTIN_METHODS = {name: f"__{name}__" for name in ("len", "str", "repr", "hash", "int", "float", "bool", "abs")}
_BUILTIN_METHODS |= {"sorted": "__lt__", "min": "__lt__", "max": "__gt__", "sum": "__add__", "list": "__iter__"}


class Footprint:
    def __init__(self, outlines: Outlines) -> None:
        self.reads: set[Symbol] = set()
        self.uses: set[int] = set()
        """The ids of the objects that it looks into, and of the nodes of the functions that it runs."""
        self.attributes: set[str] = set()
        """Those that it may look up on any value that it holds."""
        self.called: list[Any] = []
        self.instances: list[Any] = []
        """Those of the user's classes that it holds."""
        self.modifies: dict[Symbol, Any] = {}
        self.registers_with: list[Any] = []
        """What its decorators belong to, and its own base classes: they may keep what it defines."""
        self.acts = False
        """It may have an outside effect."""
        self.decorators_act = False
        self.is_unfinished = False
        """It has more calls than have been followed so far."""
        self.is_of_a_call = False
        self._start: Callable[[Footprint], None] = lambda footprint: None
        self._outlines = outlines
        self._is_own = outlines.is_own
        self._source_of = outlines.source_of
        self._followed: set[int] = set()
        self._calls_on_self: set[str] = set()
        self._functions_held: list[Any] = []
        self._packages: set[str] = set()
        self._classes: dict[int, tuple[type, set[str]]] = {}
        """Those whose instances it may use, each with the attributes that have been followed."""
        self._namespaces: dict[int, tuple[Mapping[str, Any], set[str]]] = {}
        """The same for modules that it holds, and for instances that hold callbacks."""
        self._held: list[Any] = []
        self._given: list[Any] = []
        """The arguments of the function that it starts from."""
        self._bodies: deque[Callable[[], None]] = deque()
        """The walks of called functions that are still to come."""
        self._included: set[Footprint] = set()
        self._idle: list[Any] = []
        """Held values that it has had no reason to look into."""
        self._seen: set[int] = set()
        self._followed_at: dict[int, object] = {}
        """For each class and namespace, how much was known when its members were last followed."""
        self._kinds_seen: set[tuple[int, bool]] = set()
        self._library_objects: set[int] = set()
        self._handed = Handed(outlines)
        self._inner: list[tuple[Function, Loaded, Mapping[str, Any], frozenset[str]]] = []
        self._calls_methods = self._calls_locals = self._holds_foreign = False
        self._budget = _MOST_VALUES

    @classmethod
    def of_statement(cls, outlines: Outlines, uses: Uses, loaded: Loaded, calls: int = MANY_CALLS) -> Footprint:
        self = cls._from(outlines, lambda self: self._walk(uses, loaded, {}, frozenset()), calls)
        self.acts |= uses.loops_freely
        return self

    @classmethod
    def of_named_calls(cls, outlines: Outlines, uses: Uses, loaded: Loaded) -> Footprint:
        """Leaves out the calls on local values, which take the longest to follow."""
        self = cls(outlines)
        self._walk(uses, loaded, {}, frozenset())
        self._walk_bodies()
        return self

    @classmethod
    def of_call(cls, outlines: Outlines, function: object, holder: object, given: Sequence[Any] = ()) -> Footprint:
        """`holder` is the instance that it is a method of, or the class."""

        def start(self: Footprint) -> None:
            self._hold_arguments(holder, given)
            for each in layers(function):  # a library's decorator need not say what is beneath it
                self._call(each)

        return cls._from(outlines, start)

    @classmethod
    def of_part(
        cls, outlines: Outlines, function: Any, node: Function, part: list[ast.AST], holder: object, given: list[Any]
    ) -> Footprint:
        """Of some statements in the body of one of the user's functions."""
        names = frozenset(each.arg for each in parameters_of(node))
        loaded = outlines.home_of(function) or outlines.cells

        def start(self: Footprint) -> None:
            self._hold_arguments(holder, given)
            self._walk(Uses(part, names), loaded, closure_of(function), names, function.__name__)

        return cls._from(outlines, start)

    @classmethod
    def _from(cls, outlines: Outlines, start: Callable[[Footprint], None], calls: int = MANY_CALLS) -> Footprint:
        self = cls(outlines)
        self._start = start
        start(self)
        self.go_on(calls)
        return self

    def include(self, other: Footprint) -> None:
        """From here on it stands for the other's code too."""
        if other not in self._included:
            self._included.add(other)
            other._start(self)
            self.is_unfinished = True

    def finish(self, *, unless_it_acts: bool = False) -> Footprint:
        while self.is_unfinished and not (unless_it_acts and self.acts):
            self.go_on(len(self.called))
        return self

    def _hold_arguments(self, holder: object, given: Iterable[Any]) -> None:
        # A key is a tuple of arguments, or the only one.
        parts = (each if is_a(each, tuple) and not self._is_own(each) else [each] for each in given)
        self._given = [argument for each in parts for argument in each]
        self._held += [holder, *self._given]
        self._calls_methods = self.is_of_a_call = True

    @property
    def classes(self) -> list[type]:
        return [owner for owner, _ in self._classes.values()]

    @property
    def members(self) -> dict[int, set[str]]:
        """What it has used of each class and namespace that it holds as a value, by the id of that."""
        return {key: tried for key, (_, tried) in (*self._classes.items(), *self._namespaces.items())}

    @property
    def functions(self) -> set[Symbol]:
        """Those that it calls, by their qualified names."""
        return {(id(each.__globals__), each.__code__.co_qualname) for each in self.called if is_a(each, FunctionType)}

    @property
    def names(self) -> set[str]:
        """A change that has none of these among its names cannot affect it."""
        outermost = (name.partition(".")[0] for _, name in self.functions)
        classes = (each.__qualname__.partition(".")[0] for each in self.classes)
        return {*outermost, *classes, *self.attributes, *(name for _, name in self.reads)}.union(*self.members.values())

    def _walk(
        self, uses: Uses, loaded: Loaded, local: Mapping[str, Any], outer: frozenset[str], name: str = ""
    ) -> None:
        """`outer` are the locals whose values are not known, and `name` is that of the function."""
        local = {**local, **self._imported(uses, loaded)} if uses.imports else local
        self.attributes |= uses.attributes
        self._calls_on_self |= uses.calls_on_self
        self._calls_methods |= uses.calls_methods
        self._calls_locals |= uses.calls_locals
        self._inner += [(node, loaded, local, outer | uses.binds | uses.scratch) for node in uses.functions]
        self.reads.update(zip(repeat(id(loaded.namespace)), uses.globals & uses.binds))
        if any(each.chain[-1] in IMPORTERS for each in uses.references):
            for each in filter(None, map(self._outlines.modules.by_name.get, loaded.imports.copy())):
                self.reads.add((id(each.namespace), ANY_NAME))
                self._held.append(each.module)
        if uses.calls_locals and any(each.chain == ("globals",) for each in uses.references):
            self._hand([loaded.module], {""})
        for reference in uses.references:
            found = look_up(reference.chain, loaded.namespace, local)
            self.reads.update(found.symbols)
            callee = look_up(reference.callee, loaded.namespace, local) if reference.callee else None
            self._refer(reference, found, callee)
        for argument, recipients in self._handed_in(uses, loaded, local):
            root, *attributes = argument.chain
            if inner := [each for each in uses.functions if getattr(each, "name", None) == root]:
                self._run(inner[-1], loaded, local, outer | uses.binds | uses.scratch)
            elif root in local or not (root in outer or (name and root in uses.binds - uses.globals)):
                value = look_up(argument.chain, loaded.namespace, local).value
                self._hand([value] if argument.role is Role.PASS or is_a(value, type) else [], recipients)
            elif attributes:
                self._handed.attributes.setdefault(attributes[-1], set()).update(recipients)
            elif root in ("self", "cls"):
                self._handed.selves.setdefault(name, set()).update(recipients)
            elif root in outer:
                self._hand(self._given, recipients)

    def _handed_in(
        self, uses: Uses, loaded: Loaded, local: Mapping[str, Any]
    ) -> Iterator[tuple[Reference, Recipients]]:
        for chain, arguments in uses.arguments.items():
            callee = look_up(chain, loaded.namespace, local)
            if arguments and (recipients := self._handed.recipient(callee, is_result_used=chain in uses.receivers)):
                yield from zip(arguments, repeat(recipients))
        for owner, prefix, is_kept in uses.fetches:
            yield owner, {prefix if prefix or is_kept or uses.calls_locals else Reach.DATA}

    def _hand(self, values: list[Any], recipients: Recipients) -> None:
        for value in values:
            if self._source_of(value):
                self._call(value)
            elif (self._is_own(value) or self._is_own_module(value)) and self._handed.add_object(value, recipients):
                self._held.append(value)
                self._calls_methods = True
                if is_a(value, ModuleType):
                    self._namespaces.setdefault(id(vars(value)), (vars(value), set()))

    def _is_own_module(self, value: object) -> bool:
        outlines = self._outlines
        return is_a(value, ModuleType) and (
            id(vars(value)) in outlines.modules.by_namespace or value is outlines.cells.module
        )

    def _use_library_object(self, value: Any) -> None:
        """Not for a statement, where `cli.add_command(...)` would come to depend on the body of every command."""
        if self.is_of_a_call and type(value) not in ATOMS and id(value) not in self._library_objects:
            self._library_objects.add(id(value))
            self._hand(self._handed.kept_by(value), {Reach.HOOKS, Reach.PUBLIC})

    def _imported(self, uses: Uses, loaded: Loaded) -> dict[str, Any]:
        names = {}
        for each in uses.imports:
            module = each.module.partition(".")[0] if each.module.startswith(f"{each.alias}.") else each.module
            value = sys.modules.get(loaded.absolute(module, each.level), MISSING)
            if each.name and is_a(value, ModuleType):
                self.reads.add((id(vars(value)), each.name))
                value = vars(value).get(each.name, MISSING)
            names[each.alias] = value
        return names

    def _refer(self, reference: Reference, found: Found, callee: Found | None) -> None:
        role, value = reference.role, found.value
        on_object = found.owner is not MISSING and not is_a(found.owner, ModuleType)
        if on_object:
            self.uses.add(id(found.owner))
        if role in (Role.DECORATE, Role.DECORATE_BY_CALL, Role.INHERIT):
            self._define_with(found, role)
        elif role is Role.CALL:
            self._call_found(found, reference.chain[-1])
        elif role is Role.ANNOTATE:
            self.uses.add(id(value))
        elif role is Role.STORE:
            self._modify(found)
        elif not found.whole and on_object:
            self._call_found(found, reference.chain[-1])
        elif role is Role.HOLD or (role is Role.PASS and callee and only_keeps(self._outlines, callee)):
            self._held.append(value)
        else:
            self.uses.add(id(value))
            self._held.append(value)
            self._calls_methods |= role is not Role.READ
            if is_a(value, ModuleType):  # as by `getattr`
                self.reads.add((id(vars(value)), ANY_NAME))
            if role is Role.PASS and callable(value):
                self._call(value)
        if role is Role.PASS and callee and changes_arguments(self._outlines, callee.value):
            self._modify(found)

    def _modify(self, found: Found) -> None:
        target = found.owner if found.value is MISSING else found.value
        if found.variable and type(target) not in ATOMS and not is_a(target, FunctionType):
            own = found.variable[0] in self._outlines.modules.by_namespace
            self.acts |= not own or not (harmless.is_harmless(target) or self._is_own(target))
            self.acts |= harmless.package_of(target) in ("os", "pathlib")
            if own and target is not MISSING:
                self.modifies.setdefault(found.variable, target)

    def _call_found(self, found: Found, name: str) -> None:
        owner = found.owner
        if owner is MISSING or is_a(owner, ModuleType):
            self._call(found.value)
            return
        self._held.append(owner)
        self._calls_methods = True
        self._use_library_object(owner)
        if found.value is not MISSING and (self._source_of(found.value) or is_a(found.value, type)):
            self._call(found.value)
            changes = changes_arguments(self._outlines, found.value)
        else:
            changes = name in MUTATORS or name.startswith(("add_", "register_", "include_", "mount", "set_", "from_"))
        if changes and not (is_a(owner, type) and not self._is_own(owner)):
            self._modify(found._replace(value=owner))

    def _define_with(self, found: Found, role: Role) -> None:
        """Definitions run by themselves, so whatever their decorators and base classes do is allowed."""
        acts, methods, calls = self.acts, self._calls_methods, self._calls_locals
        value, others, self._bodies = found.value, self._bodies, deque()
        if role is Role.INHERIT:
            self.uses.add(id(value))
            for each in value.__mro__ if is_a(value, type) else ():
                if self._is_own(each):
                    self.registers_with += [each, type(each)]
                    self._call(vars(each).get("__init_subclass__", MISSING))
                    for name in CONSTRUCTORS[:2]:
                        self._call(vars(each if issubclass(each, type) else type(each)).get(name, MISSING))
        else:
            start, self.acts = len(self._inner), False
            self._call(value)
            self._walk_bodies()
            for inner in self._inner[start:] if role is Role.DECORATE_BY_CALL else ():
                self._run(*inner)
            self._walk_bodies()
            del self._inner[start:]
            self.decorators_act |= self.acts
            self.registers_with.append(value)
            if found.owner is not MISSING and not is_a(found.owner, ModuleType) and found.variable:
                self.modifies.setdefault(found.variable, found.owner)
        self._walk_bodies()
        self.acts, self._calls_methods, self._calls_locals, self._bodies = acts, methods, calls, others

    def _call(self, value: Any) -> None:
        if id(value) in self._followed and value is not MISSING:
            return
        self._followed.add(id(value))
        self.uses.add(id(value))
        self.called.append(value)
        for inner in (beneath := wrapped_by(value)):
            self._call(inner)
        if is_a(value, MethodType):
            self._held.append(value.__self__)
        if loaded := self._outlines.home_of(value):
            self._held += parts_of(value, _MOST_VALUES) or ()
            if node := self._outlines.node_of(loaded, value.__code__):
                self._run(node, loaded, closure_of(value), frozenset())
            else:  # written by `dataclass` and the like, or left over from an older source
                self.acts |= value.__code__.co_filename == loaded.path or loaded is self._outlines.cells
        elif self._is_own(value):
            self._construct(value) if is_a(value, type) else self.attributes.add("__call__")
            self._held.append(value)
        elif value is MISSING or not harmless.is_harmless(value):
            self.acts |= not (beneath and is_a(value, MethodType))
            self._use_library_object(value)
        else:
            module, name = harmless.home_of(value)
            self._packages.add(module.partition(".")[0])
            self.attributes.add(_BUILTIN_METHODS.get(name, "__init__"))
            self._held += [value] if beneath else []

    def _construct(self, made: type) -> None:
        for each in made.__mro__:
            self.reads.update((id(each), name) for name in CONSTRUCTORS)
            if not self._is_own(each):
                self._call(each)
                continue
            fields = vars(each).get("__dataclass_fields__", {}).values()
            factories = [field.default_factory for field in fields if callable(field.default_factory)]
            members = vars(each).values() if vars(each).keys() & _VALIDATED else ()
            validators = [member for member in members if _validates(self._source_of(member))]
            for function in (
                *factories,
                *validators,
                *(vars(each)[name] for name in CONSTRUCTORS if name in vars(each)),
            ):
                self._call(function)

    def _run(self, node: Function, loaded: Loaded, local: Mapping[str, Any], outer: frozenset[str]) -> None:
        if id(node) not in self.uses:
            self.uses.add(id(node))
            parameters = {each.arg for each in parameters_of(node)}
            name = getattr(node, "name", "<lambda>")
            self._bodies.append(partial(self._walk, uses_of(node, outer), loaded, local, outer | parameters, name))

    def _walk_bodies(self, most: float = float("inf")) -> bool:
        """Returns whether it has stayed within that many calls."""
        while self._bodies and len(self.called) <= most:
            self._bodies.popleft()()
        return len(self.called) <= most

    def go_on(self, calls: int = MANY_CALLS) -> None:
        """Follow some more of what the calls on local values might reach."""
        most = len(self.called) + calls
        self.is_unfinished = not (self._walk_bodies(most) and all(self._walk_bodies(most) for _ in self._steps()))
        self.acts |= self._holds_foreign and (self._calls_methods or self._calls_locals)
        self.acts |= any(self.attributes & harmless.acting_methods(each) for each in self._packages)

    def _steps(self) -> Iterator[None]:
        """It may be left at any `yield`, and begun again."""
        size = None
        growing: tuple[Sized, ...] = (self.uses, self.attributes, self._classes, self._handed, self._seen)
        while size != (size := [*map(len, growing), self._calls_locals, self._calls_methods]) or self._held:
            self._held, self._idle = self._held + self._idle, []
            while self._held:
                if type(value := self._held.pop()) in ATOMS or id(value) in self._seen:
                    continue
                # `list[Item]` looks at a class, and yet runs none of its methods.
                used = id(value) in (self._followed if is_a(value, type) else self.uses)
                if used or self._calls_methods or self._calls_locals:
                    self._seen.add(id(value))
                    self._look_into(value)
                    yield
                else:
                    self._idle.append(value)
            known = len(self.attributes), len(self._handed)
            for key, (owner, tried) in [*self._classes.items(), *self._namespaces.items()]:
                if self._followed_at.get(key) != known:
                    self._followed_at[key] = known
                    self._follow_members(owner, tried)
                    yield
            calls_held = self._calls_locals or self._calls_callback()
            while calls_held and self._functions_held:
                self._call(self._functions_held.pop())
                yield
            while self._calls_locals and self._inner:
                self._run(*self._inner.pop())
                yield

    def _calls_callback(self) -> bool:
        """One that an instance has yet to be given."""
        known = (*map(vars, self.classes), *(namespace for namespace, _ in self._namespaces.values()))
        return bool(self._calls_on_self.difference(*known))

    def _follow_members(self, owner: Any, tried: set[str]) -> None:
        """Of a class or a namespace."""
        members = vars(owner) if isinstance(owner, type) else owner
        unnamed = self._handed.members_used(owner, self.attributes)
        names = self.attributes.intersection(members).union(unnamed).difference(tried, CONSTRUCTORS)
        tried |= names
        for member in map(members.get, names):
            if self._source_of(member):
                self._call(member)
                continue
            self._held.append(member)
            self._use_library_object(member)
            if callable(member) and not is_a(member, type) and self._is_own(member):
                self.attributes.add("__call__")
        for name in [*filter(self._handed.attributes.__contains__, [*members])] if self._handed.attributes else ():
            self._hand([members.get(name)], self._handed.attributes[name])

    def _look_into(self, value: Any) -> None:
        if self.is_of_a_call and self._is_own_module(value):
            self._namespaces.setdefault(id(vars(value)), (vars(value), set()))
        if value is MISSING:
            self._holds_foreign = True
        elif self._source_of(value):
            self._functions_held.append(value)
        elif is_a(value, type) and self._is_own(value):
            for each in value.__mro__:
                if self._is_own(each):
                    self._classes.setdefault(id(each), (each, set()))
                else:
                    self._holds_foreign |= not harmless.is_harmless(each)
            if self._calls_locals:
                self._call(value)
        elif self._is_own(value) or harmless.is_harmless(value):
            self._packages.add(package := harmless.package_of(value))
            if not is_a(value, type) and (self._is_own(value) or package in ("builtins", "collections", "functools")):
                parts = parts_of(value, self._budget) if self._budget > 0 else None
                self._budget -= len(parts or ())
                self._holds_foreign |= parts is None
                self._held += parts or ()
                if (kind := (id(type(value)), self._calls_locals)) not in self._kinds_seen:
                    self._kinds_seen.add(kind)
                    self._look_into(type(value))
                if self._is_own(value):
                    self.instances.append(value)
                    own = attributes_of(value)
                    if self.is_of_a_call or any(callable(each) or self._is_own(each) for each in own.values()):
                        self._namespaces.setdefault(id(own), (own, set()))
        else:
            self._holds_foreign = True


def _validates(node: Function | None) -> bool:
    """pydantic and attrs call such a method for each new instance."""
    return any("validator" in ast.unparse(each) for each in getattr(node, "decorator_list", ()))
