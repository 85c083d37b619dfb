"""libcst recurses once for each level of a tree, and its parser crashes the process at about 10,000."""

from __future__ import annotations

import io
import re
import sys
import tokenize
from collections.abc import Iterator
from contextlib import contextmanager, suppress

MAX_LEVELS = 2000
_MAX_BRACKETS = 200  # Python's own limit
_FRAMES_PER_LEVEL = 8
_MAY_NEST = re.compile(r"[-+*/%&|^~@<>.(\[{]|\b(?:if|for|and|or|not|lambda|await)\b")


def check(text: str) -> None:
    """Raises `RecursionError` for an expression that chains or nests too much."""
    if len(_MAY_NEST.findall(text)) <= MAX_LEVELS:
        return
    levels = [0]  # for each open bracket, the operators since its last comma
    with suppress(SyntaxError, tokenize.TokenError, ValueError):
        for kind, word, *_ in tokenize.generate_tokens(io.StringIO(text, newline=None).readline):
            if kind == tokenize.NEWLINE or (kind == tokenize.OP and word in ",;"):
                levels[-1] = 0
            elif kind == tokenize.OP and word in ")]}":
                levels = levels[:-1] or [0]
            elif kind in (tokenize.OP, tokenize.NAME) and _MAY_NEST.match(word):
                levels[-1] += 1
                levels += [0] * (word in "([{")
                if sum(levels) > MAX_LEVELS or len(levels) > _MAX_BRACKETS + 1:
                    raise RecursionError("an expression is too deep for libcst")


@contextmanager
def room() -> Iterator[None]:
    """Lets libcst walk any tree that passed `check`. Its frames are Python's, which need no C stack."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, MAX_LEVELS * _FRAMES_PER_LEVEL))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)
