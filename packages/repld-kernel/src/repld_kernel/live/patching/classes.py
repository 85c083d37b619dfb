"""Carries a `class` statement out on the class that it made before, so that instances and subclasses follow."""

from __future__ import annotations

import abc
import dataclasses
import enum
import functools
import gc
import types
import typing
from collections.abc import Callable
from typing import Any

from repld_kernel.internals import enums
from repld_kernel.internals.classes import ABC_STATE, SQLALCHEMY_MANAGER
from repld_kernel.live.patching.searching import instances_of
from repld_kernel.live.patching.undo import Undo
from repld_kernel.live.reading.class_edits import ClassEdit, is_plain
from repld_kernel.live.reading.harmless import is_a, package_of
from repld_kernel.live.reading.lookup import MISSING, attributes_of, contents_of, layers

_STRUCTURAL = frozenset({"__dict__", "__weakref__", "__module__", "__qualname__", "__classcell__", "__classdictcell__"})
_STRUCTURAL |= {"__abstractmethods__", ABC_STATE}
_IMPLICIT: dict[str, Any] = {
    "__new__": staticmethod,
    "__init_subclass__": classmethod,
    "__class_getitem__": classmethod,
}


def is_table(owner: type) -> bool:
    """An ORM maps it, and has no way to map it again."""
    return package_of(type(owner)) in ("sqlmodel", "peewee") or any(
        name in vars(owner) for name in ("__mapper__", SQLALCHEMY_MANAGER, "DoesNotExist")
    ) or any(each.__module__ == "django.db.models.base" for each in owner.__mro__)  # fmt: skip


@dataclasses.dataclass
class Rebuilder:
    """Stands where the statement's metaclass would."""

    old: type
    edit: ClassEdit
    undo: Undo
    on_interim: Callable[[type], object]
    metaclass: Any = None

    def given(self, metaclass: Any) -> Rebuilder:
        self.metaclass = metaclass
        return self

    def __prepare__(self, name: str, bases: tuple[type, ...], /, **keywords: Any) -> dict[str, Any]:
        if self.edit.members_only:
            return dict(self.edit.kept)
        named = {"metaclass": self.metaclass} if self.metaclass else {}
        self.metaclass, namespace, _ = types.prepare_class(name, bases, keywords | named)
        for key, value in self.edit.kept.items():
            namespace[key] = value
        return namespace

    def __call__(self, name: str, bases: tuple[type, ...], namespace: dict[str, Any], /, **keywords: Any) -> Any:
        old, cell = self.old, namespace.get("__classcell__")
        same_slots = namespace.get("__slots__") == vars(old).get("__slots__")
        if self.edit.members_only:
            wanted = {*self.edit.changed, "__firstlineno__", "__classdictcell__"}
            self._fill({key: value for key, value in namespace.items() if key in wanted}, cell)
        elif is_plain(old) and self.metaclass is type(old) and same_slots and self._rebase(bases or (object,)):
            special = {key for key in vars(old) if key.startswith("__") and key.endswith("__")}
            self.edit.dropped.update(special.difference(self.edit.kept))  # decorators will add theirs again
            unhashable = {"__hash__": None} if "__eq__" in namespace else {}
            self._fill({"__doc__": None, **unhashable, **namespace}, cell)
            super(old, old).__init_subclass__(**keywords)  # type: ignore[arg-type]
        else:
            fresh = self.metaclass(name, bases, namespace, **keywords)
            if not (is_a(fresh, type) and _same_layout(old, fresh) and self._rebase(fresh.__bases__)):
                self._part_ways(fresh)
                return fresh
            self._graft(fresh)
            if cell is not None:
                cell.cell_contents = old
        return old

    def _part_ways(self, fresh: type) -> None:
        """The two classes share their methods, whose `super()` can suit only one. The old class gets copies."""
        cells = []
        for name, member in list(vars(self.old).items()):
            for function in (each for each in layers(member) if is_a(each, types.FunctionType)):
                closure = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
                if "__class__" in closure and contents_of(closure["__class__"]) in (self.old, fresh):
                    cells.append(closure["__class__"])
                    if function is member:
                        closure["__class__"] = types.CellType(self.old)
                        self.undo.put_member(self.old, name, _copy(function, tuple(closure.values())))
        for cell in cells:
            self.undo.assign(cell, "cell_contents", fresh)

    def _rebase(self, bases: tuple[type, ...]) -> bool:
        if (before := self.old.__bases__) != bases:
            try:
                type.__setattr__(self.old, "__bases__", bases)
            except TypeError:
                return False
            self.undo.later(type.__setattr__, self.old, "__bases__", before)
        return True

    def _fill(self, members: dict[str, Any], cell: types.CellType | None) -> None:
        old = self.old
        if cell is not None:
            cell.cell_contents = old
        if dictionary := members.get("__classdictcell__"):
            dictionary.cell_contents = members
        self.undo.later(_recount_abstract, old)
        made = {key: value for key, value in members.items() if key not in _STRUCTURAL and key not in self.edit.kept}
        for key, value in made.items():
            wrap = _IMPLICIT.get(key) if is_a(value, types.FunctionType) else None
            self.undo.put_member(old, key, wrap(value) if wrap else value)
        for key in self.edit.dropped - made.keys() - _STRUCTURAL:
            self.undo.put_member(old, key, MISSING)
        for key, value in made.items():
            if hasattr(type(value), "__set_name__"):
                value.__set_name__(old, key)
        _recount_abstract(old)

    def _graft(self, fresh: type) -> None:
        old, undo = self.old, self.undo
        lasting = _carry_members(old, fresh, undo) if issubclass(fresh, enum.Enum) else {}
        slots = (types.MemberDescriptorType, types.GetSetDescriptorType)
        members = {key: value for key, value in vars(fresh).items() if not isinstance(value, slots)}
        for key in self.edit.dropped - members.keys() - _STRUCTURAL:
            undo.put_member(old, key, MISSING)
        for key in members.keys() - _STRUCTURAL:
            value = members[key]
            undo.put_member(old, key, lasting.get(id(value), value))
            if id(attributes_of(value).get("member")) in lasting:  # Enum's descriptor for a member
                value.member = lasting[id(value.member)]
            for function in (each for each in layers(value) if is_a(each, types.FunctionType)):
                for cell in function.__closure__ or ():
                    if contents_of(cell) is fresh:
                        cell.cell_contents = old
        _recount_abstract(old)
        if package_of(type(old)) == "pydantic" and hasattr(old, "model_rebuild"):
            undo.put_member(old, "__pydantic_core_schema__", MISSING)  # it makes instances of `fresh`
            old.model_rebuild(force=True, raise_errors=False)
        self.on_interim(fresh)


def give_new_fields(owner: type, known: set[str], undo: Undo) -> list[str]:
    """Give existing instances the defaults of fields that were added. Returns the fields that some still lack."""
    makers = {name: maker for name, maker in fields_of(owner).items() if name not in known}
    lacking: dict[str, None] = {}
    unset = [name for name in makers if not hasattr(owner, name)]
    for instance in instances_of(owner) if unset else ():
        for name in (each for each in unset if each not in attributes_of(instance)):
            if (maker := makers[name]) and hasattr(instance, "__dict__"):
                undo.put(vars(instance), name, maker())
            else:
                lacking[name] = None
    return list(lacking)


def fields_of(owner: type) -> dict[str, Callable[[], Any] | None]:
    """Of a dataclass or a pydantic model: each field, and what makes its default."""
    if "__dataclass_fields__" in vars(owner):
        fields = dataclasses.fields(owner)
        return {each.name: each.default_factory if callable(each.default_factory) else None for each in fields}
    described = typing.cast("Any", owner).model_fields if package_of(type(owner)) == "pydantic" else {}
    return {
        name: None if each.is_required() else functools.partial(each.get_default, call_default_factory=True)
        for name, each in described.items()
    }


def discard(interim: type) -> None:
    """A class is only freed by a collection, and till then its bases list it among their subclasses."""
    for stand_in in (object, _Discarded):
        try:
            type.__setattr__(interim, "__bases__", (stand_in,))
        except TypeError:
            continue
        return
    gc.collect(0)


class _Discarded:
    pass


def _copy(function: types.FunctionType, closure: tuple[types.CellType, ...]) -> types.FunctionType:
    copy = types.FunctionType(function.__code__.replace(), function.__globals__, None, function.__defaults__, closure)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def _same_layout(old: type, fresh: type) -> bool:
    same = ("__slots__", "_fields")
    return (
        type(old) is type(fresh)
        and old.__basicsize__ == fresh.__basicsize__
        and all(vars(old).get(name) == vars(fresh).get(name) for name in same)
    )


def _recount_abstract(owner: type) -> None:
    abc.update_abstractmethods(owner)
    subclasses: list[type] = type.__subclasses__(owner)
    for each in subclasses:
        _recount_abstract(each)


def _carry_members(old: Any, fresh: Any, undo: Undo) -> dict[int, Any]:
    """A member that is still there stays the same object. Returns those, by the id of their new twin."""
    lasting = {}
    for name, member in fresh.__members__.items():
        before = old.__members__.get(name)
        # An int or str member is its own value, which cannot be changed.
        is_value = before is not None and isinstance(member, type(member.value)) and before.value != member.value
        if member.name == name and before is not None and before.name == name and not is_value:
            for key, value in vars(member).items():
                undo.put(vars(before), key, value)
            lasting[id(member)] = member = before
        object.__setattr__(member, "__class__", old)
        vars(member)[enums.OWNER] = old
    enums.repoint_members(fresh, lasting)
    return lasting
