"""What has changed inside modules since their import, which a fresh import would lose.

What a cell assigned in the environment or in one of the user's modules is saved, and assigned again. Any other change
is only named. A module's own `_connected = True` would be false in another process, what `load_dotenv()` set would hide
an edit of its file, and a restart has to undo a library's patches.
"""

from __future__ import annotations

import ast
import importlib
import os
import sys
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from repld_kernel.execution.frames import is_users_module
from repld_kernel.introspection import fields_of
from repld_kernel.savefiles.layout import Index, Target
from repld_kernel.saving.assignments import ENVIRONMENT, Assignment
from repld_kernel.tasks.task import NOTHING
from repld_kernel.work.contents import digest_of, is_plain_data

# Enough to notice a difference, and too few to confirm a guess at a password.
_DIGEST_CHARS = 4


class Changes(NamedTuple):
    carried: dict[str, tuple[Target, object]]
    """By its expression: each target that can be assigned again, and the value that it has now."""
    named: list[str]
    digests: dict[str, str]


def changed_environment(first: dict[str, str]) -> list[str]:
    now = os.environ.copy()
    return [f"{ENVIRONMENT}{name!r}]" for name in first | now if first.get(name) != now.get(name)]


def changes(changed: list[str], assigned: dict[str, Assignment]) -> Changes:
    """`changed` has the full names of modules' variables, and `assigned` the expressions that cells assigned to."""
    # After `from config import SETTINGS`, two modules have one variable.
    first_names: dict[tuple[int, str], str] = {}
    for name in changed:
        first_names.setdefault((id(_variable(name)), name.rpartition(".")[2]), name)
    carried, named = {}, list(first_names.values())
    for expression in assigned:
        target = _target_of(expression)
        if target is None or (value := _value_at(target)) is NOTHING:
            if expression not in changed and not _is_within(expression, changed):
                named.append(expression)
        elif expression in changed or (not expression.startswith(ENVIRONMENT) and _may_be_changed(target, changed)):
            target["after"] = list(dict.fromkeys(filter(is_users_module, assigned[expression].after)))
            carried[expression] = target, value
    carried = {expression: each for expression, each in carried.items() if not _is_within(expression, carried)}
    named = [name for name in named if name not in carried]
    return Changes(carried, named, {name: _digest(name) for name in named if name in changed})


def shared_with(variables: dict[str, object], carried: Container[str]) -> dict[str, str]:
    """After `options = config.SETTINGS`, a restore gives a copy. This has each such variable, with the module's."""
    names = {id(value): name for name, value in variables.items() if _can_change(type(value))}
    return {names[id(value)]: name for name, value in module_variables() if id(value) in names and name not in carried}


def module_variables() -> Iterator[tuple[str, object]]:
    """Those of the user's modules, by their full names."""
    for module in filter(is_users_module, sys.modules.copy().keys() - {"__main__", "__mp_main__"}):
        for name, value in getattr(sys.modules.get(module), "__dict__", {}).copy().items():
            yield f"{module}.{name}", value


def lost(index: Index) -> list[str]:
    """Of the changes that a save names, those that neither the imports nor the restore have made here."""
    digests = index.get("module_digests", {})
    # In the kernel that saved them, what cells set in libraries is still there.
    names = digests if index["pid"] == os.getpid() else index.get("set_in_modules", ())
    return [name for name in names if digests.get(name) != _digest(name)]


def assign(target: Target, value: object) -> None:
    # The environment is set before any import, since it is most often meant for one.
    for module in target["after"] if target["module"] != "os" else ():
        with suppress(Exception):  # the variable that imported it reports that
            importlib.import_module(module)
    holder: Any = importlib.import_module(target["module"])
    *leading, (kind, key) = target["steps"]
    for its_kind, its_key in leading:
        holder = getattr(holder, its_key) if its_kind == "attribute" else holder[its_key]
    if kind == "attribute":
        setattr(holder, key, value)
    else:
        holder[key] = value


def _may_be_changed(target: Target, changed: Container[str]) -> bool:
    """Inside a variable. An assignment that never ran, or that an edit has undone, must not hide the file's value."""
    (_, name), *deeper = target["steps"]
    variable = f"{target['module']}.{name}"
    return bool(deeper) and (variable in changed or not is_plain_data(_variable(variable)))


def _target_of(expression: str) -> Target | None:
    """None unless it is in the environment or one of the user's modules, and its keys are written out."""
    steps: list[list[Any]] = []
    with suppress(SyntaxError, ValueError):
        node = ast.parse(expression, mode="eval").body
        while not steps or ast.unparse(node) not in sys.modules:
            match node:
                case ast.Attribute(node, name):
                    steps.insert(0, ["attribute", name])
                case ast.Subscript(node, ast.Constant(str() | int() as key)):
                    steps.insert(0, ["item", key])
                case _:
                    return None
        module = ast.unparse(node)
        return (
            Target(module=module, steps=steps, after=[])
            if is_users_module(module) or expression.startswith(ENVIRONMENT)
            else None
        )
    return None


def _value_at(target: Target) -> object:
    """It runs none of the user's code, and so finds nothing behind a property or in a frame."""
    found: Any = sys.modules[target["module"]]
    for kind, key in target["steps"]:
        if kind == "attribute":
            found = (vars(found) if issubclass(type(found), type) else fields_of(found)).get(key, NOTHING)
        elif found is os.environ:
            found = found.get(key, NOTHING) if type(key) is str else NOTHING
        elif issubclass(type(found), dict):
            found = dict.get(found, key, NOTHING)
        else:
            found = found[key] if type(found) is list and key in range(len(found)) else NOTHING
    return found


def _is_within(expression: str, others: Iterable[str]) -> bool:
    return any(expression.startswith((f"{each}.", f"{each}[")) for each in others)


def _can_change(kind: Any) -> bool:
    is_instance = is_users_module(kind.__module__) and not issubclass(kind, type)
    return kind.__hash__ is None or (is_instance and kind.__hash__ is object.__hash__)


def _variable(full_name: str) -> object:
    if full_name.startswith(ENVIRONMENT):
        return _value_at(target) if (target := _target_of(full_name)) else NOTHING
    module, _, name = full_name.rpartition(".")
    return getattr(sys.modules.get(module), "__dict__", {}).get(name, NOTHING)


def _digest(full_name: str) -> str:
    return "" if (value := _variable(full_name)) is NOTHING else digest_of(value)[:_DIGEST_CHARS]
