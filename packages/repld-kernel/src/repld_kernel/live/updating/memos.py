"""Finds the module variables in which a function has stored what it computed with code or values that have changed.

They are state, and so are left as they are: only the user knows whether one is a cache or a record.
"""

from __future__ import annotations

import ast
import dis
import re
from collections import deque
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from repld_kernel.live.loaded import Loaded
from repld_kernel.live.reading.footprint import Footprint
from repld_kernel.live.reading.harmless import is_a
from repld_kernel.live.reading.lookup import MISSING, layers
from repld_kernel.live.reading.statements import uses_of
from repld_kernel.live.reading.storing import is_consulted, leading_to, stores_of
from repld_kernel.live.updating.changes import EVERYWHERE, Memo
from repld_kernel.live.updating.stores import is_same
from repld_kernel.live.updating.workbench import Workbench

_COLLECTIONS = (dict, list, set, deque)
_EMPTY = re.compile(
    r"\{\}|\[\]|(collections\.)?((set|dict|list|OrderedDict|deque)\((maxlen=\w+)?\)|defaultdict\(\w+\))"
)
_LONGEST_LITERAL = 60


class Memos:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._watched: dict[FunctionType, type | None] = {}

    def watch(self, value: Any, owner: type | None = None) -> None:
        """Take note of a function, or of a class's methods."""
        if is_a(value, type):
            for member in list(vars(value).values()) if owner is None else ():
                self.watch(member, value)
        else:
            self._watched |= {each: owner for each in layers(value) if is_a(each, FunctionType) and _may_store(each)}

    def stale(self) -> Iterator[Memo]:
        outlines, changes = self._bench.outlines, self._bench.changes
        for function, owner in self._watched.items():
            loaded = outlines.modules.by_namespace.get(id(function.__globals__))
            if not loaded or not (node := outlines.node_of(loaded, function.__code__)):
                continue
            for name in dict.fromkeys(name for name, _ in stores_of(node)):
                value = loaded.namespace.get(name, MISSING)
                is_rebuilt = (id(loaded.namespace), name) in changes.rebound or id(value) in changes.altered
                if is_rebuilt or not (name in uses_of(node).globals or _is_filled(value)):
                    continue
                part, old = leading_to(name, node), changes.old_nodes.get(id(node), node)
                if (old is not node and _syntax(leading_to(name, old)) != _syntax(part)) or changes.affect(
                    Footprint.of_part(outlines, function, owner, node, part), EVERYWHERE
                ):
                    reset = self._reset(loaded, name, value)
                    if reset is not None:
                        yield Memo(loaded, name, reset, is_consulted(name, node))

    def _reset(self, loaded: Loaded, name: str, value: object) -> str | None:
        """Code that gives it its first value. Empty if only a fresh import can, and None if it has that value."""
        target = f"{loaded.name}.{name}"
        makers = [
            node
            for step in self._bench.steps(loaded)
            if name in step.statement.uses.binds | step.statement.modifies
            for node in step.statement.nodes
        ]
        if not makers:
            return None if value is MISSING else f"del {target}"
        if makers[1:] or not isinstance(makers[0], ast.Assign | ast.AnnAssign) or not (first := makers[0].value):
            return ""
        text = ast.unparse(first)
        if _EMPTY.fullmatch(text):
            return f"{target}.clear()" if _is_filled(value) else None
        try:
            initial = ast.literal_eval(first)
        except (ValueError, TypeError):
            return ""
        if is_same(initial, value) or (type(value) is dict and _has_same_items(initial, value)):
            return None
        return f"{target} = {text}" if len(text) <= _LONGEST_LITERAL else ""


def _is_filled(value: Any) -> bool:
    return any(is_a(value, kind) and kind.__len__(value) for kind in _COLLECTIONS)  # type: ignore[arg-type]


def _has_same_items(initial: object, value: dict[Any, Any]) -> bool:
    return type(initial) is dict and len(initial) == len(value) and is_same((*initial.items(),), (*value.items(),))


def _may_store(function: FunctionType) -> bool:
    """A quick test that spares most functions from being read."""
    code = function.__code__
    sets_global = dis.opmap["STORE_GLOBAL"] in code.co_code[::2]
    return sets_global or any(_is_filled(function.__globals__.get(name)) for name in code.co_names)


def _syntax(nodes: list[ast.AST]) -> list[str]:
    return [ast.dump(each) for each in nodes]
