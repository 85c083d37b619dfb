"""The module docstring exists, and its first line stands alone: that line is all that an agent is shown."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from repld_gist.lint.rule import Example, Rule, Subject
from repld_gist.source import Problem

_SENTENCE_END = re.compile(r"""(?<!e\.g)(?<!i\.e)[.!?。！？]["'`)\]]*$""")  # noqa: RUF001
_UNDERLINE = "=-~"


def check(gist: Subject) -> Iterator[Problem]:
    if gist.private:
        return
    lines = (ast.get_docstring(gist.source.tree, clean=False) or "").strip().split("\n", 2)
    first, second = (line.strip() for line in [*lines, ""][:2])
    if not first:
        yield Problem(1, 1, "the module has no docstring; add one whose first line says what the gist is for")
    elif second.strip(_UNDERLINE) and not _SENTENCE_END.search(first):
        yield gist.source.problem(
            gist.source.tree.body[0],
            f"the docstring's first line runs on, so agents see only {first[:100]!r}; "
            "end it with a full stop, or put a blank line after it",
        )


RULE = Rule(
    "firstline",
    check,
    invalid=[
        Example('"""Reads the accounts and the\ntransactions of the bank."""', "only 'Reads the accounts and the'"),
        Example('"""\nReads the accounts, e.g.\nsavings.\n"""', "runs on"),
        Example("import json", "no docstring"),
        Example('""" """', "no docstring"),
        Example('import json\n"""Too late."""', "no docstring"),
    ],
    valid=[
        Example('"""Reads the accounts of the bank.\n\nTransactions come a page at a time.\n"""'),
        Example('"""Bank accounts"""'),
        Example('"""\nBank accounts\n\nMore.\n"""'),
        Example('"""Bank accounts (read only).\nMore."""'),
        Example('"""Bank\n====\n"""'),
        Example("import json", path="_helper.py"),
    ],
)
