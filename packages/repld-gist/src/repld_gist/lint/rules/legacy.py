"""Nothing uses the removed `__repld_tools__` API, whose tools a kernel passes over in silence."""

from __future__ import annotations

from collections.abc import Iterator

from repld_gist.lint.migration.plan import Plan
from repld_gist.lint.migration.removed_api import DECLARATION
from repld_gist.lint.rule import Example, Rule, Subject
from repld_gist.source import Problem


def check(gist: Subject) -> Iterator[Problem]:
    plan = Plan(gist.source)
    for declaration in plan.declarations:
        advice = "try --fix" if plan.spent_entries(plan.moves) is not None else "type the handlers, then delete it"
        yield gist.source.problem(declaration, f"{DECLARATION} is ignored, as tools come from signatures; {advice}")
    advised = {move.handler: "try --fix" for move in plan.moves}
    advised |= {handler: f"--fix cannot, as {obstacle}" for handler, obstacle in plan.obstacles.items()}
    for handler, advice in advised.items():
        yield gist.source.problem(handler, f"{handler.name} takes one dict, and needs typed parameters; {advice}")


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

RULE = Rule(
    "legacy",
    check,
    invalid=[
        Example(_OLD, "try --fix", fixed=_NEW),
        Example("__repld_tools__ = []\nlimit = 1\n", "is ignored", fixed="limit = 1\n"),
        Example("__repld_tools__ = build_tools()", "then delete it"),
        Example("def _tool_search(args: dict): ...", "no literal entry"),
    ],
    valid=[
        Example(_NEW),
        Example("def _tool_save(record: dict): ...\ndef _tool_run(args: list[str]): ..."),
    ],
)
