"""What code hands to libraries or to `getattr`, and so which members may run although no code names them."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum, auto
from types import ModuleType
from typing import Any

from repld_kernel.live.reading import harmless
from repld_kernel.live.reading.arguments import only_keeps
from repld_kernel.live.reading.harmless import is_a
from repld_kernel.live.reading.lookup import MISSING, Found, class_of, parts_of
from repld_kernel.live.reading.outlines import Outlines

_CALLING_BUILTINS = ("map", "filter", "sorted", "min", "max", "iter")
_MOST_PARTS = 200
_NO_FRAMEWORK = ("builtins", "abc", "typing", "enum")


class Reach(Enum):
    HOOKS = auto()  # special methods, overrides such as `default`, and `visit_Call` beside an inherited `visit`
    PUBLIC = auto()
    DATA = auto()  # properties and values, but no method


Recipients = set[Reach | str]
"""Which members of an object its recipients may use. A string stands for the names that start with it."""


class Handed:
    def __init__(self, outlines: Outlines) -> None:
        self._outlines = outlines
        self.attributes: dict[str, Recipients] = {}
        """Of values that are not known yet, as in `library(self.model)`."""
        self.selves: dict[str, Recipients] = {}
        """By the name of the method that hands over its `self`."""
        self._owners: dict[int, Recipients] = {}
        self._inherited: dict[int, set[str]] = {}
        self._served: dict[int, Recipients] = {}

    def __len__(self) -> int:
        return sum(len(each) for table in (self.attributes, self.selves, self._owners) for each in table.values())

    def recipient(self, callee: Found, *, is_result_used: bool) -> Recipients:
        """Empty unless it is a library's, and may run what it is given."""
        value, outlines = callee.value, self._outlines
        if value is MISSING or outlines.is_own(value) or outlines.source_of(value):
            return set()
        module, name = harmless.home_of(value)
        calls = (
            name in _CALLING_BUILTINS if module == "builtins" else is_result_used or not only_keeps(outlines, callee)
        )
        return set() if not calls else {Reach.HOOKS} if harmless.is_harmless(value) else {Reach.HOOKS, Reach.PUBLIC}

    def add_object(self, value: Any, recipients: Recipients) -> bool:
        """Of a module, a class or an instance. Returns whether that is news."""
        keys = [id(vars(value))] if is_a(value, ModuleType) else list(map(id, class_of(value).__mro__))
        is_news = not recipients <= self._owners.get(keys[0], set())
        for key in keys:
            self._owners.setdefault(key, set()).update(recipients)
        return is_news

    def kept_by(self, library_object: Any) -> list[Any]:
        """The user's callbacks and plug-ins that it was given earlier. A logger's decide no result."""
        outlines, found = self._outlines, []
        is_library = not harmless.is_harmless(library_object) and not outlines.is_own(library_object)
        queue = [library_object] if is_library else []
        for each in queue:
            if outlines.source_of(each):
                found.append(each)
            elif is_a(each, type) or harmless.package_of(each) == "logging":
                continue
            elif outlines.is_own(each):
                found += [each] if self._inherited_by(type(each)) else []
            elif len(queue) < _MOST_PARTS:
                queue += [part for part in parts_of(each, _MOST_PARTS) or () if type(part) not in harmless.ATOMS]
        return found

    def members_used(self, owner: type | Mapping[str, Any], named: set[str]) -> set[str]:
        """Of a class or a namespace, if there is news. `named` are the attributes used, which a base class may have."""
        members = vars(owner) if isinstance(owner, type) else owner
        inherited = self._inherited_by(owner) if isinstance(owner, type) else set()
        by_self = filter(None, map(self.selves.get, [*members] if self.selves and members is not owner else ()))
        recipients = self._owners.get(id(owner), set()).union(*by_self)
        if not all(name.startswith("__") for name in inherited & named):
            recipients.add(Reach.HOOKS)
        if recipients == self._served.get(id(owner), set()):
            return set()
        self._served[id(owner)] = recipients
        prefixes = tuple(each for each in recipients if isinstance(each, str))

        def is_used(name: str, member: object) -> bool:
            if name.startswith(prefixes) or (Reach.DATA in recipients and not callable(member)):
                return True
            is_hook = name.startswith("__") or not inherited.isdisjoint((name, name.partition("_")[0]))
            is_reached = (is_hook and Reach.HOOKS in recipients) or (name[:1] != "_" and Reach.PUBLIC in recipients)
            return is_reached and self._outlines.source_of(member) is not None

        return {name for name, member in [*members.items()] if is_used(name, member)}

    def _inherited_by(self, owner: type) -> set[str]:
        """The members that it has from a library's classes."""
        if id(owner) not in self._inherited:
            bases = (each for each in owner.__mro__[1:-1] if not self._outlines.is_own(each))
            frameworks = (each for each in bases if harmless.package_of(each) not in _NO_FRAMEWORK)
            self._inherited[id(owner)] = {name for each in frameworks for name in vars(each)}
        return self._inherited[id(owner)]
