"""The values that explain a place: those named on its line, or all of its locals."""

from __future__ import annotations

import dis
from collections.abc import Iterable
from typing import Any

from repld_kernel.failures.places import Place
from repld_kernel.failures.previews import is_code, preview
from repld_kernel.introspection import fields_of

_LINE_CHARS = 400
_LOCALS_CHARS = 1000
_VALUE_CHARS = 200
_SHORTEST_CHARS = 40
_STATEMENT_LINES = 5
_LOADS = ("LOAD_FAST", "LOAD_NAME", "LOAD_GLOBAL", "LOAD_DEREF", "STORE_FAST_LOAD_FAST")
_ABSENT = object()


def on_line(place: Place) -> str:
    visible = {**place.frame.f_globals, **place.local_values()}
    found: dict[str, Any] = {}
    for first, *attributes in _names_on_line(place):
        name, value = first, visible.get(first, _ABSENT)
        for attribute in attributes:
            if value is _ABSENT or is_code(value) or (field := fields_of(value).get(attribute, _ABSENT)) is _ABSENT:
                break
            if attribute[0] == "_" and first != "self":
                break
            name, value = f"{name}.{attribute}", field
        found.setdefault(name, value)
    return _listed(found.items(), _LINE_CHARS)


def of_locals(place: Place) -> str:
    """At a cell's top level, the variables that the cell names stand for locals."""
    local = place.local_values()
    if place.frame.f_code.co_name == "<module>":
        local = {name: place.frame.f_globals.get(name, _ABSENT) for name in place.frame.f_code.co_names} | local
    return _listed(local.items(), _LOCALS_CHARS)


def _listed(variables: Iterable[tuple[str, Any]], room: int) -> str:
    shown = [
        (name, value)
        for name, value in variables
        if value is not _ABSENT and not is_code(value) and name[0].isidentifier() and not _is_ours(value)
    ]
    lines: list[str] = []
    for number, (name, value) in enumerate(shown):
        if room < _SHORTEST_CHARS:
            lines.append(f"and {', '.join(name for name, _ in shown[number:])}"[:_VALUE_CHARS])
            break
        lines.append(f"{name} = {preview(value, name.rpartition('.')[2], min(room, _VALUE_CHARS))}")
        room -= len(lines[-1])
    return "".join(f"  {line}\n" for line in lines)


def _is_ours(value: object) -> bool:
    return str(type(value).__module__).startswith("repld.")


def _names_on_line(place: Place) -> list[list[str]]:
    """Each as its chain of attributes. Those of the expression that failed come first."""
    instructions = [each for each in dis.get_instructions(place.frame.f_code) if each.positions]
    failed = [instructions[0], *(each for each in instructions if each.offset <= place.offset)][-1]
    start, end = _span(failed)
    last_line = min(max(end[0], place.line), place.line + _STATEMENT_LINES)
    chains: list[tuple[bool, list[str]]] = []
    follows_load = False
    for each in instructions:
        its_start, its_end = _span(each)
        is_load = each.opname.startswith(_LOADS) and each.opname != "LOAD_FAST_AND_CLEAR"
        if is_load and min(start[0] or place.line, place.line) <= its_start[0] <= last_line:
            names = each.argval if isinstance(each.argval, tuple) else (each.argval,)
            chains += [(not (start <= its_start and its_end <= end), [name]) for name in names]
            follows_load = True
        elif follows_load and each.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            chains[-1][1].append(each.argval)
        else:
            follows_load = False
    return [chain for _, chain in sorted(chains, key=lambda each: each[0])]


def _span(instruction: dis.Instruction) -> tuple[tuple[int, int], tuple[int, int]]:
    line, end_line, column, end_column = (each or 0 for each in instruction.positions or (0, 0, 0, 0))
    return (line, column), (end_line, end_column)
