"""What a rule is, and what it gets to look at."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from repld_gist.lint.surroundings import Surroundings
from repld_gist.source import Problem, Source
from repld_gist.tools import GistTools, read_tools


@dataclass
class Subject:
    """One gist that parses."""

    path: str
    source: Source
    surroundings: Surroundings
    tool_owners: Mapping[str, tuple[str, GistTools]] = field(default_factory=dict)
    """For each tool name that an earlier gist has taken: that gist, and its tools."""

    @property
    def name(self) -> str:
        return os.path.basename(self.path).removesuffix(".py")

    @property
    def private(self) -> bool:
        return self.name.startswith("_")

    @cached_property
    def tools(self) -> GistTools:
        return GistTools([], [], []) if self.private else read_tools(self.source)


@dataclass(frozen=True)
class Example:
    """Code that a rule accepts, or that it reports with a message that has `says` in it."""

    code: str
    says: str | None = None
    fixed: str | None = None
    """What `--fix` makes of it, if anything."""
    path: str = "example.py"


@dataclass(frozen=True)
class Rule:
    """The examples are the rule's tests. The first of each kind is also the one in the manual."""

    name: str
    check: Callable[[Subject], Iterable[Problem]]
    invalid: list[Example]
    valid: list[Example]
