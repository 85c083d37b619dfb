"""The gist's name is its own: `import` reaches it, and it hides nothing."""

from __future__ import annotations

from collections.abc import Iterator

from repld_gist import catalog, dependencies
from repld_gist.imports import find_imports
from repld_gist.lint import distributions, stdlib
from repld_gist.lint.rule import Example, Rule, Subject
from repld_gist.source import Problem


def check(gist: Subject) -> Iterator[Problem]:
    name, around = gist.name, gist.surroundings
    if name in stdlib.MODULES:
        yield Problem(1, 1, f"{name} is a module of the standard library, so import skips this gist; rename the file")
    elif conflict := catalog.name_conflict(name, around.project):
        yield Problem(1, 1, f"{conflict}, so import skips this gist; rename the file")
    elif name in around.hidden:
        yield Problem(1, 1, f"this gist hides {around.hidden[name]}; rename or remove one of them")
    elif _needs_its_namesake(gist):
        yield Problem(1, 1, f"this gist needs a package that is also imported as {name}; rename the file")


def _needs_its_namesake(gist: Subject) -> bool:
    requirements = dependencies.declared(gist.source, gist.path).requirements
    return any(distributions.provides(each.name, gist.name) for each in requirements) and any(
        each.module == gist.name for each in find_imports(gist.source.tree)
    )


RULE = Rule(
    "shadow",
    check,
    invalid=[
        Example('"""Meetings of the week."""', "standard library", path="calendar.py"),
        Example("", "standard library", path="compression.py"),
        Example("", "module of repld", path="repld.py"),
        Example("", "not a valid module name", path="my-app.py"),
        Example('__repld_deps__ = ["stripe"]\nimport stripe', "also imported as stripe", path="stripe.py"),
    ],
    valid=[
        Example('"""Meetings of the week."""', path="meetings.py"),
        Example('__repld_deps__ = ["slack-sdk"]\nimport slack_sdk', path="slack.py"),
    ],
)
