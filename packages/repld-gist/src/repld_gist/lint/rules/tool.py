"""No tool is withheld from hosts, and no parameter is left without a type."""

from __future__ import annotations

from collections.abc import Mapping

import libcst as cst

from repld_gist.lint.rule import Example, Rule
from repld_gist.source import Problem
from repld_gist.tools import GistTools, share_names


class Tool(Rule):
    NAME = "tool"
    INVALID = (
        Example('def _tool_balance(account):\n    """Get a balance."""', "'account' has no annotation"),
        Example("from bank import Account\ndef _tool_balance(account: Account): ...", "any JSON"),
        Example("def _tool_exec(code: str): ...", "built-in"),
        Example("def _tool_søk(text: str): ...", "ASCII"),
    )
    VALID = (
        Example('def _tool_balance(account: str):\n    """Get a balance."""'),
        Example("from datetime import date\nasync def _tool_since(day: date, tags: list[str] | None = None): ..."),
        Example("type Tags = list[str]\ndef _tool_find(tags: Tags): ..."),
        Example("def balance(account): ..."),
    )

    def visit_Module(self, node: cst.Module) -> None:
        # The verdict is the bridge's own, so lint and hosts cannot disagree.
        self.problems += [*(each.problem for each in self.gist.tools.withheld), *self.gist.tools.untyped]

    @staticmethod
    def lost_names(gists: Mapping[str, GistTools]) -> dict[str, list[Problem]]:
        """For gists in order of precedence: the tools that each loses to an earlier one."""
        shared = share_names({name: found._replace(withheld=[]) for name, found in gists.items()})
        return {name: [each.problem for each in found.withheld] for name, found in shared.items()}
