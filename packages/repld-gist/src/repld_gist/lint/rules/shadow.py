"""The gist's name is its own: `import` reaches it, and it hides nothing."""

from __future__ import annotations

import libcst as cst

from repld_gist import catalog
from repld_gist.concrete.imports import modules_of
from repld_gist.lint import distributions, stdlib
from repld_gist.lint.rule import Example, Rule, Subject


class Shadow(Rule):
    NAME = "shadow"
    INVALID = (
        Example('"""Meetings of the week."""', "standard library", path="calendar.py"),
        Example("", "standard library", path="compression.py"),
        Example("", "module of repld", path="repld.py"),
        Example("", "not a valid module name", path="my-app.py"),
        Example('__repld_deps__ = ["stripe"]\nimport stripe', "also imported as stripe", path="stripe.py"),
    )
    VALID = (
        Example('"""Meetings of the week."""', path="meetings.py"),
        Example('__repld_deps__ = ["slack-sdk"]\nimport slack_sdk', path="slack.py"),
    )

    def visit_Module(self, node: cst.Module) -> None:
        name, around = self.gist.name, self.gist.surroundings
        if name in stdlib.RESERVED:
            self.report(node, f"{name} is a module of the standard library, so import skips this gist; rename the file")
        elif conflict := catalog.name_conflict(name, around.project):
            self.report(node, f"{conflict}, so import skips this gist; rename the file")
        elif name in around.hidden:
            self.report(node, f"this gist hides {around.hidden[name]}; rename or remove one of them")
        elif _needs_its_namesake(self.gist):
            self.report(node, f"this gist needs a package that is also imported as {name}; rename the file")


def _needs_its_namesake(gist: Subject) -> bool:
    declares_it = any(distributions.provides(each.name, gist.name) for each in gist.dependencies.requirements)
    return declares_it and any(gist.name in modules_of(each) for each in gist.tree.statements)
