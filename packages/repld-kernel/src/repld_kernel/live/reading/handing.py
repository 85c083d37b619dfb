"""What code hands to libraries, and so which methods may run although none of the user's code names them."""

from __future__ import annotations

from typing import Any

from repld_kernel.live.reading import harmless
from repld_kernel.live.reading.arguments import only_keeps
from repld_kernel.live.reading.harmless import is_a
from repld_kernel.live.reading.lookup import MISSING, Found, class_of, parts_of
from repld_kernel.live.reading.outlines import Outlines

_CALLING_BUILTINS = ("map", "filter", "sorted", "min", "max", "iter")
_MOST_PARTS = 200
_NO_FRAMEWORK = ("builtins", "abc", "typing", "enum")

Recipients = set[bool]
"""Of the libraries that get something: True for one that may call any method, False for one that calls only hooks."""


class Handed:
    def __init__(self, outlines: Outlines) -> None:
        self._outlines = outlines
        self.attributes: dict[str, Recipients] = {}
        """Of values that are not known yet, as in `library(self.model)`."""
        self.selves: dict[str, Recipients] = {}
        """By the name of the method that hands over its `self`."""
        self._classes: dict[int, Recipients] = {}
        self._inherited: dict[int, set[str]] = {}

    def __len__(self) -> int:
        return sum(len(each) for table in (self.attributes, self.selves, self._classes) for each in table.values())

    def recipient(self, callee: Found, *, is_result_used: bool) -> Recipients:
        """Empty unless it is a library's, and may run what it is given."""
        value, outlines = callee.value, self._outlines
        if value is MISSING or outlines.is_own(value) or outlines.source_of(value):
            return set()
        module, name = harmless.home_of(value)
        calls = (
            name in _CALLING_BUILTINS if module == "builtins" else is_result_used or not only_keeps(outlines, callee)
        )
        return {not harmless.is_harmless(value)} if calls else set()

    def add_object(self, value: Any, recipients: Recipients) -> bool:
        """Whether that is news."""
        is_news = not recipients <= self._classes.get(id(class_of(value)), set())
        for each in class_of(value).__mro__:
            self._classes.setdefault(id(each), set()).update(recipients)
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

    def methods_of(self, owner: type, named: set[str]) -> set[str]:
        """Those that libraries may call. `named` are the attributes that the code uses, which a base class may have."""
        members, inherited = vars(owner), self._inherited_by(owner)
        by_self = (self.selves[name] for name in self.selves if name in members)
        recipients = self._classes.get(id(owner), set()).union(*by_self)
        if not recipients and all(name.startswith("__") for name in inherited & named):
            return set()
        # Hooks are special methods, overrides such as `default`, and `visit_Call` beside an inherited `visit`.
        hooks = {
            name for name in members if name.startswith("__") or not inherited.isdisjoint((name, name.split("_")[0]))
        }
        return hooks.union(name for name in members if True in recipients and not name.startswith("_"))

    def _inherited_by(self, owner: type) -> set[str]:
        """The members that it has from a library's classes."""
        if id(owner) not in self._inherited:
            bases = (each for each in owner.__mro__[1:-1] if not self._outlines.is_own(each))
            frameworks = (each for each in bases if harmless.package_of(each) not in _NO_FRAMEWORK)
            self._inherited[id(owner)] = {name for each in frameworks for name in vars(each)}
        return self._inherited[id(owner)]
