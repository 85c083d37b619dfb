"""The short names, such as e12, that `tree()` gives to elements."""

from __future__ import annotations

from typing import NamedTuple

from repld_kernel.browser import limits


class Node(NamedTuple):
    frame_id: str
    loader_id: str
    handle: int
    """Its number in js/library/handles.js."""


class Refs:
    """A handle keeps its ref, and no ref is ever given to another."""

    def __init__(self) -> None:
        self._count = 0
        self._refs: dict[Node, str] = {}
        self._nodes: dict[str, Node] = {}

    def name(self, node: Node) -> str:
        if node not in self._refs:
            self._count += 1
            self._refs[node] = ref = f"e{self._count}"
            self._nodes[ref] = node
            if len(self._nodes) > limits.REFS:
                del self._refs[self._nodes.pop(next(iter(self._nodes)))]
        return self._refs[node]

    def find(self, ref: str) -> Node | None:
        return self._nodes.get(ref)
