"""The module docstring exists, and its first line stands alone: that line is all that an agent is shown."""

from __future__ import annotations

import re

import libcst as cst

from repld_gist.concrete.nodes import docstring_of, first_statement
from repld_gist.lint.rule import Example, Rule

_SENTENCE_END = re.compile(r"""(?<!e\.g)(?<!i\.e)[.!?。！？]["'`)\]]*$""")  # noqa: RUF001
_UNDERLINE = "=-~"


class FirstLine(Rule):
    NAME = "firstline"
    INVALID = (
        Example('"""Reads the accounts and the\ntransactions of the bank."""', "only 'Reads the accounts and the'"),
        Example('"""\nReads the accounts, e.g.\nsavings.\n"""', "runs on"),
        Example("import json", "no docstring"),
        Example('""" """', "no docstring"),
        Example('import json\n"""Too late."""', "no docstring"),
    )
    VALID = (
        Example('"""Reads the accounts of the bank.\n\nTransactions come a page at a time.\n"""'),
        Example('"""Bank accounts"""'),
        Example('"""\nBank accounts\n\nMore.\n"""'),
        Example('"""Bank accounts (read only).\nMore."""'),
        Example('"""Bank\n====\n"""'),
        Example("import json", path="_helper.py"),
    )

    def visit_Module(self, node: cst.Module) -> None:
        if self.gist.private:
            return
        lines = (docstring_of(node) or "").strip().split("\n", 2)
        first, second = (line.strip() for line in [*lines, ""][:2])
        if not first:
            self.report(node, "the module has no docstring; add one whose first line says what the gist is for")
        elif second.strip(_UNDERLINE) and not _SENTENCE_END.search(first):
            self.report(
                first_statement(node),
                f"the docstring's first line runs on, so agents see only {first[:100]!r}; "
                "end it with a full stop, or put a blank line after it",
            )
