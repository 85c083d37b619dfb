"""What one update has changed so far."""

from __future__ import annotations

from dataclasses import dataclass, field
from types import CodeType
from typing import Any, NamedTuple

from repld_kernel.live.loaded import Loaded
from repld_kernel.live.reading.footprint import CONSTRUCTORS, IMPORTERS, Footprint
from repld_kernel.live.reading.lookup import ANY_NAME, MISSING, Symbol
from repld_kernel.live.reading.statements import Statement
from repld_kernel.live.reading.uses import Function


class Place(NamedTuple):
    loaded: Loaded | None
    line: int


EVERYWHERE = Place(None, 0)


class Change(NamedTuple):
    tick: int
    place: Place
    onward_only: bool = False
    """Modules that were imported before its own did not see it either."""

    def reaches(self, place: Place, since: int) -> bool:
        """A statement does not see what later ones of its module do."""
        (writer, line), reader = self.place, place.loaded
        if writer is None or reader is None or self.tick <= since:
            return self.tick > since
        return line < place.line if writer is reader else not (self.onward_only and writer.rank > reader.rank)


class OldResult(NamedTuple):
    """A module's variable that holds what old code computed, and that may be more than a cache."""

    loaded: Loaded
    name: str
    reset: str
    """Code that gives it its first value, if any can."""

    @property
    def title(self) -> str:
        return f"{self.loaded.name}.{self.name}"


@dataclass
class Changes:
    tick: int = 0
    rebound: dict[Symbol, list[Change]] = field(default_factory=dict)
    """Variables that have another value. ANY_NAME stands for each of a module's."""
    before: dict[Symbol, Any] = field(default_factory=dict)
    altered: dict[int, list[Change]] = field(default_factory=dict)
    """By id: functions' nodes, classes and containers that are the same objects, and yet differ."""
    modules: dict[str, Change] = field(default_factory=dict)
    """Those whose import would now go another way."""
    names: set[str] = field(default_factory=set)
    """A statement that mentions none of these cannot be affected."""
    old_code: list[CodeType] = field(default_factory=list)
    old_nodes: dict[int, Function] = field(default_factory=dict)
    """What each function of an edited file was, by the id of its new node."""
    edited: set[Symbol] = field(default_factory=set)
    """The functions whose bodies differ, by their qualified names."""
    calls_differ: bool = False
    """Something may now call other functions than before."""
    emptied: dict[str, None] = field(default_factory=dict)
    """The titles of hand-written caches."""
    records: dict[str, None] = field(default_factory=dict)
    """The titles of what else the old code stored in."""
    old_results: list[OldResult] = field(default_factory=list)
    retired: list[Any] = field(default_factory=list)
    """Functions and classes that no longer follow the source."""
    lacking: list[tuple[type, list[str]]] = field(default_factory=list)
    """Attributes that a class's new instances get, and older ones may not have."""
    not_undone: list[Statement] = field(default_factory=list)
    """Old statements whose effect outside the module lasts."""
    _rebound_in: dict[int, set[str]] = field(default_factory=dict)
    _alive: list[object] = field(default_factory=list)
    _wide: dict[bool, Footprint] = field(default_factory=dict)
    """What unfinished footprints share, for calls and for statements."""

    def now(self, place: Place) -> Change:
        self.tick += 1
        return Change(self.tick, place)

    def rebind(self, owner: object, name: str, before: object, place: Place) -> None:
        """`owner` is a module's namespace or a class."""
        change = self.now(place)
        for each in (name, ANY_NAME):
            self.rebound.setdefault((id(owner), each), []).append(change)
        self._rebound_in.setdefault(id(owner), set()).add(name)
        self.before.setdefault((id(owner), name), before)
        self.names |= {name, ANY_NAME, *IMPORTERS}
        self.calls_differ = True
        self._alive.append(owner)

    def alter(self, value: object, place: Place) -> None:
        self.altered.setdefault(id(value), []).append(self.now(place))
        self._alive.append(value)

    def modify(self, footprint: Footprint, place: Place) -> None:
        for (_, name), value in footprint.modifies.items():
            self.altered.setdefault(id(value), []).append(self.now(place)._replace(onward_only=True))
            self.names.add(name)
            self._alive.append(value)

    def was(self, namespace: dict[str, Any], name: str) -> Any:
        return self.before.get((id(namespace), name), namespace.get(name, MISSING))

    def affect(self, footprint: Footprint, place: Place, since: int = 0) -> bool:
        """Unfinished footprints mostly lead to the same code. So they share one, which is followed only once."""
        if (is_met := self._meet(footprint, place, since)) or not footprint.is_unfinished or since == self.tick:
            return is_met
        wide = self._wide.setdefault(footprint.is_of_a_call, footprint)
        if wide is not footprint:
            if self._meet(wide, place, since):
                return True
            wide.include(footprint)
        while wide.is_unfinished and not is_met:
            wide.go_on()
            is_met = self._meet(wide, place, since)
        return is_met

    def _meet(self, footprint: Footprint, place: Place, since: int) -> bool:
        # One statement's addition to a registry is no reason for another's to be made again.
        looked_into = (self.altered.keys() & footprint.uses).difference(map(id, footprint.modifies.values()))
        found = [self.rebound[each] for each in self.rebound.keys() & footprint.reads]
        for key, used in footprint.members.items() if self._rebound_in else ():
            names = (name for name in self._rebound_in.get(key, ()) if name in used or name in footprint.attributes)
            found += [self.rebound[key, name] for name in names if name not in CONSTRUCTORS]
        found += [self.altered[each] for each in looked_into]
        return any(change.reaches(place, since) for changes in found for change in changes)
