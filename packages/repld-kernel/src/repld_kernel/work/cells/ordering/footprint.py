"""The variables that a cell uses and changes, followed through the functions that cells have defined."""

from __future__ import annotations

import builtins
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import Any

from repld_kernel.work.cells.ordering import libraries, values
from repld_kernel.work.cells.ordering.effects import Effects

_ABSENT = object()
_SEE_EVERYTHING = frozenset({"globals", "exec", "eval"})
_RANDOM = ("random.", "numpy.random.")
_CHANGE_FOLDER = frozenset({"posix.chdir", "contextlib.chdir"})


@dataclass(frozen=True, slots=True)
class Footprint:
    """A key is a variable's name, a file's, or the id of a collection, which may have several. Each maps to a name."""

    uses: dict[str | int, str]
    changes: dict[str | int, str]
    sets_attribute_of: set[str]
    missing: set[str]
    """The names that it reads and that do not exist yet."""
    may_bind_any: bool
    """As `from math import *` does."""
    definitions: dict[str, list[Effects]]
    imports: dict[str, str]
    uses_everything: bool
    saves: bool
    restores: bool
    """A checkpoint may use any variable, and a restore may change any."""
    plain: bool
    """It touches only the standard library and plain values, so any thread will do."""

    def conflict_with(self, earlier: Footprint) -> str | None:
        """Why this cell has to wait for an `earlier` one, as in "may change `rows`"."""
        if earlier.restores and (self.uses or self.uses_everything):
            return "restores variables"
        if earlier.saves and (self.restores or not all(map(_is_result, self.changes))):
            return "saves the variables"
        if self.restores and earlier.uses:
            return "uses variables"
        same_imports = {name for name, dotted in self.imports.items() if earlier.imports.get(name) == dotted}
        theirs = {key: name for key, name in earlier.changes.items() if key not in same_imports}
        # Not the other way round: to set `server.should_exit` is how a running cell is told to stop.
        theirs.update({name: name for name in earlier.sets_attribute_of})
        sees_all = self.uses_everything
        if changed := [name for key, name in theirs.items() if key in self.uses or (sees_all and not _is_result(key))]:
            return f"may change `{min(changed)}`"
        if earlier.may_bind_any and self.missing:
            return f"may define `{min(self.missing)}`"
        used = [name for key, name in self.changes.items() if key in earlier.uses and key not in same_imports]
        return f"uses `{min(used)}`" if used else None


def of(statements: Effects, names: Mapping[str, Any], results: Iterable[str], coming: Iterable[Footprint]) -> Footprint:
    """`results` are the names that the cell's value will get, such as `_7`. `coming` are the cells before it."""
    reach = values.Reach()
    effects, library_names, plain = _followed(statements, names, reach, [each.definitions for each in coming])
    # Importing what a name already stands for changes nothing.
    imports = {name for name, dotted in effects.imports.items() if names.get(name) is not values.imported(dotted)}
    deeply = _modified_anywhere(effects, names)
    modified = deeply | {name for name in effects.calls_mutator_on if _may_be_collection(names.get(name, _ABSENT))}
    assigned = effects.assigns | {name for name in imports if name.isidentifier()}
    used = effects.reads | assigned
    if "_" in effects.assigns:  # a throwaway, as in `for _ in range(3)`
        used, assigned = used - {"_"}, assigned - {"_"}
    # A module or a class is a namespace too, so `config.LIMITS` counts as a variable of its own.
    members = {f"{name}.{attribute}": name for name, attribute in effects.attributes if _is_code(names.get(name))}
    uses = _keys(used | members.keys(), names, by_identity=effects.reads)
    changes = _keys(assigned | modified | set(results), names, by_identity=modified)
    uses |= dict.fromkeys([*reach.collections(), *reach.streams()], "")
    if reach.streams():
        changes |= {key: name for name in effects.inputs for key in _inside(names.get(name)).streams()}
    used_outside, changed_outside = _outside_variables(effects)
    uses |= {f"<{name}>": name for name in used_outside}
    changes |= {f"<{name}>": name for name in changed_outside}
    for name in deeply:
        changes |= dict.fromkeys(_inside(names.get(name)).collections(), name)
    for dotted, name in members.items():
        if issubclass(type(value := values.member(names.get(name), dotted.partition(".")[2])), values.COLLECTIONS):
            uses[id(value)] = dotted
            if name in effects.modifies:
                changes[id(value)] = dotted
    return Footprint(
        uses=uses,
        changes=changes,
        sets_attribute_of={name for name in effects.sets_attribute_of if not _is_code(names.get(name, _is_code))}
        | {dotted for dotted, name in members.items() if name in effects.sets_attribute_of},
        missing={name for name in effects.inputs if name not in names and name not in vars(builtins)},
        may_bind_any="*" in effects.imports or bool(effects.inputs & {"globals", "exec"}),
        definitions=statements.definitions,
        imports=effects.imports,
        uses_everything=bool(effects.inputs & _SEE_EVERYTHING) or "repld.checkpoint" in library_names,
        saves="repld.checkpoint" in library_names,
        restores="repld.restore" in library_names,
        plain=plain,
    )


def _outside_variables(effects: Effects) -> tuple[set[str], set[str]]:
    """What it uses and changes of files, the working directory and the state of `random`."""
    changed = set(effects.files if effects.writes_files else ())
    if any(f"{origin}.".startswith(_RANDOM) for origin in effects.origins):
        changed.add("random")
    if effects.origins & _CHANGE_FOLDER:
        changed.add("os.getcwd()")
    return changed | effects.files | ({"os.getcwd()"} if effects.files else set()), changed


def _modified_anywhere(effects: Effects, names: Mapping[str, Any]) -> set[str]:
    """The variables of which any part may change."""
    handed = set(effects.passes if effects.may_modify_arguments() else ())
    if any(map(libraries.is_unread, effects.origins)):
        # Not its other objects: async clients and servers are made to be shared.
        handed |= effects.offloads | {name for name in effects.arguments if values.is_container(names.get(name))}
    modified = {name for name in effects.modifies if not _is_code(names.get(name))}
    return modified | {name for name in handed if _can_be_modified(names.get(name))}


def _followed(
    statements: Effects, names: Mapping[str, Any], reach: values.Reach, coming: list[dict[str, list[Effects]]]
) -> tuple[Effects, list[str], bool]:
    """The effects of all that it may call, the dotted names that those use, and whether all is plain."""
    effects, plain = Effects(), True
    effects.add(statements)
    followed: set[str] = set()
    while pending := effects.reads - followed:
        followed |= pending
        for name in pending:
            called = list(effects.definitions.get(name, ()))
            if name in effects.inputs:
                value = names.get(name, vars(builtins).get(name, _ABSENT))
                found, is_plain = reach.explore(value)
                called += found + [body for definitions in coming for body in definitions.get(name, ())]
                # An earlier cell may yet set a name that is missing now, to any value.
                plain = plain and is_plain and value is not _ABSENT
            for each in called:
                effects.add(each)
    bound = {name: names.get(name) for name in effects.inputs}
    bound |= {name: values.imported(dotted) for name, dotted in effects.imports.items()}
    members = [values.member(bound.get(name), attribute) for name, attribute in effects.attributes]
    effects.add(values.project_effects([*bound.values(), *members]))
    modules = {name: values.module_name(names.get(name)) for name, _ in effects.attributes} | effects.imports
    dotted = [*effects.imports.values(), *(f"{modules[x]}.{y}" for x, y in effects.attributes if modules[x])]
    effects.origins.update(effects.imports.values(), reach.origins())
    return effects, dotted, plain and all(map(libraries.is_plain_name, dotted))


def _inside(value: object) -> values.Reach:
    reach = values.Reach()
    reach.explore(value)
    return reach


def _is_result(key: str | int) -> bool:
    return isinstance(key, str) and not key.strip("_0123456789")


def _keys(variables: set[str], names: Mapping[str, Any], *, by_identity: set[str]) -> dict[str | int, str]:
    keys: dict[str | int, str] = {name: name for name in variables}
    for name in by_identity:
        if _can_be_modified(value := names.get(name)):
            keys[id(value)] = name
    return keys


def _may_be_collection(value: object) -> bool:
    return value is _ABSENT or issubclass(type(value), values.COLLECTIONS)


def _can_be_modified(value: object) -> bool:
    return type(value) not in values.SCALARS and not _is_code(value)


def _is_code(value: object) -> bool:
    return issubclass(type(value), ModuleType | FunctionType | type)
