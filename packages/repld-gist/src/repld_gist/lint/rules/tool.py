"""No tool is withheld from hosts, and no parameter is left without a type."""

from __future__ import annotations

from collections.abc import Iterator

from repld_gist.lint.rule import Example, Rule, Subject
from repld_gist.source import Problem
from repld_gist.tools import share_names


def check(gist: Subject) -> Iterator[Problem]:
    rivals = dict(gist.tool_owners[each.name] for each in gist.tools.tools if each.name in gist.tool_owners)
    tools = share_names(rivals | {gist.name: gist.tools})[gist.name]
    yield from (each.problem for each in tools.withheld)
    yield from tools.untyped


RULE = Rule(
    "tool",
    check,
    invalid=[
        Example('def _tool_balance(account):\n    """Get a balance."""', "'account' has no annotation"),
        Example("from bank import Account\ndef _tool_balance(account: Account): ...", "any JSON"),
        Example("def _tool_exec(code: str): ...", "built-in"),
        Example("def _tool_søk(text: str): ...", "ASCII"),
    ],
    valid=[
        Example('def _tool_balance(account: str):\n    """Get a balance."""'),
        Example("from datetime import date\nasync def _tool_since(day: date, tags: list[str] | None = None): ..."),
        Example("def balance(account): ..."),
    ],
)
