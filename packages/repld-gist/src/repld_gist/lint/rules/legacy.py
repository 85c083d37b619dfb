"""Nothing uses the removed `__repld_tools__` API, whose tools a kernel passes over in silence."""

from __future__ import annotations

from collections.abc import Collection

import libcst as cst

from repld_gist.lint.migration.plan import Plan
from repld_gist.lint.rule import Example, Rule, Subject
from repld_gist.tools.removed_api import DECLARATION

_OLD = """\
__repld_tools__ = [
    {
        "name": "search",
        "description": "Search the orders.",
        "inputSchema": {
            "type": "object",
            "properties": {
                "text": {"type": "string", "description": "What to look for"},
                "limit": {"type": "integer"},
            },
            "required": ["text"],
        },
    },
]


async def _tool_search(args: dict):
    limit = args.get("limit", 10)
    return await search(args["text"], limit)  # newest first
"""

_NEW = '''\
from typing import Annotated


async def _tool_search(text: Annotated[str, "What to look for"], limit: int = 10):
    """Search the orders."""
    return await search(text, limit)  # newest first
'''


class Legacy(Rule):
    NAME = "legacy"
    FIXES = DECLARATION
    INVALID = (
        Example(_OLD, "try --fix", fixed=_NEW),
        Example("__repld_tools__ = []\nlimit = 1\n", "is ignored", fixed="limit = 1\n"),
        Example("__repld_tools__ = build_tools()", "then delete it"),
        Example("__repld_tools__ = load()  # gistlint: ignore=legacy\ndef _tool_run(params): ...", "_tool_run takes"),
        Example("def _tool_search(args: dict): ...", "no literal entry"),
    )
    VALID = (
        Example(_NEW),
        Example("def _tool_save(record: dict): ...\ndef _tool_run(args: list[str]): ..."),
    )

    def __init__(self, gist: Subject) -> None:
        super().__init__(gist)
        self._plan = Plan(gist.tree)

    def visit_Assign(self, node: cst.CSTNode) -> None:
        if node in self._plan.declarations:
            advice = "try --fix" if self._plan.is_spent(self._plan.moves) else "type the handlers, then delete it"
            self.report(node, f"{DECLARATION} is ignored, as tools come from signatures; {advice}")

    visit_AnnAssign = visit_Assign

    def visit_FunctionDef(self, node: cst.FunctionDef) -> None:
        if node in self._plan.old_handlers:
            obstacle = self._plan.obstacles.get(node)
            advice = f"--fix cannot, as {obstacle}" if obstacle else "try --fix"
            self.report(node, f"{node.name.value} takes one dict, and needs typed parameters; {advice}")

    def fix(self, ignored_lines: Collection[int]) -> cst.Module:
        # Importing libcst's codemods takes longer than most runs do.
        from repld_gist.lint.migration.rewrite import rewrite

        tree, plan = self.gist.tree, self._plan
        if any(tree.line(each) in ignored_lines for each in plan.declarations):
            return tree.module
        moves = [move for move in plan.moves if tree.line(move.handler) not in ignored_lines]
        return rewrite(tree.module, moves, list(filter(None, plan.entries)) if plan.is_spent(moves) else None)
