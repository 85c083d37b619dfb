"""What a rule is, and what it gets to look at."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import libcst as cst

from repld_gist import dependencies
from repld_gist.concrete.tree import Tree
from repld_gist.lint.surroundings import Surroundings
from repld_gist.source import Problem
from repld_gist.tools import GistTools, read_tools


@dataclass
class Subject:
    """One gist that parses."""

    path: str
    tree: Tree
    surroundings: Surroundings

    @property
    def name(self) -> str:
        return os.path.basename(self.path).removesuffix(".py")

    @property
    def private(self) -> bool:
        return self.name.startswith("_")

    @cached_property
    def tools(self) -> GistTools:
        """As the bridge reads them."""
        return GistTools([], [], []) if self.private else read_tools(self.tree.source)

    @cached_property
    def dependencies(self) -> dependencies.Dependencies:
        """As a kernel reads them."""
        return dependencies.declared(self.tree.source, self.path)


@dataclass(frozen=True)
class Example:
    """Code that a rule accepts, or that it reports with a message that has `says` in it."""

    code: str
    says: str | None = None
    fixed: str | None = None
    """What `--fix` makes of it, if anything."""
    path: str = "example.py"


class Rule(cst.CSTVisitor):
    """Visits one gist. Its `visit_*` methods get the module and its statements, and look into expressions themselves.

    The examples are the rule's tests. The first of each kind is also the one in the manual.
    """

    NAME: ClassVar[str]
    INVALID: ClassVar[Sequence[Example]]
    VALID: ClassVar[Sequence[Example]]
    FIXES: ClassVar[str | None] = None
    """For a rule with a fix: a word without which a file has nothing to fix, and so is not parsed for that."""

    def __init__(self, gist: Subject) -> None:
        super().__init__()
        self.gist = gist
        self.problems: list[Problem] = []

    def report(self, node: cst.CSTNode, message: str) -> None:
        whole_file = isinstance(node, cst.Module)
        self.problems.append(Problem(1, 1, message) if whole_file else self.gist.tree.problem(node, message))

    def fix(self, ignored_lines: Collection[int]) -> cst.Module:
        """After the visit: the module without the faults that can be mended, apart from those on these lines."""
        return self.gist.tree.module


def visit(gist: Subject, kinds: Iterable[type[Rule]]) -> list[Rule]:
    """Take the rules through the gist together."""
    rules = [kind(gist) for kind in kinds]
    methods: dict[str, list[Rule]] = {}
    for rule in rules:
        for name in vars(type(rule)):
            methods.setdefault(name, []).append(rule)
    for node in gist.tree.statements:
        for rule in methods.get(f"visit_{type(node).__name__}", ()):
            rule.on_visit(node)
    return rules
