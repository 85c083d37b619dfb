"""Reads the `# gistlint: ignore=a,b` comments."""

from __future__ import annotations

import io
import re
import tokenize
from collections.abc import Iterator
from contextlib import suppress

from repld_gist.source import decoded

_DIRECTIVE = re.compile(r"#\s*gistlint:\s*ignore\s*=\s*(\w+(?:\s*,\s*\w+)*)")
_NOT_CODE = (tokenize.COMMENT, tokenize.NL)


def ignored_rules(content: bytes | str) -> set[tuple[int, str]]:
    """Each line and rule that a comment turns off."""
    found: set[tuple[int, str]] = set()
    in_header = True
    for token in _tokens(content):
        in_header = in_header and token.type in _NOT_CODE
        if token.type == tokenize.COMMENT and (directive := _DIRECTIVE.search(token.string)):
            line, column = token.start
            lines = [line]
            if not token.line[:column].strip():  # after code, it is about that code alone
                lines.append(line + 1)
            if in_header:  # findings about the whole file are on line 1, which a shebang may hold
                lines.append(1)
            found.update((each, rule.strip()) for each in lines for rule in directive[1].split(","))
    return found


def _tokens(content: bytes | str) -> Iterator[tokenize.TokenInfo]:
    """As far as the file can be read. It is for `syntax` to report the rest."""
    with suppress(SyntaxError, tokenize.TokenError, ValueError, LookupError):
        if "gistlint" in (text := decoded(content)):
            yield from tokenize.generate_tokens(io.StringIO(text, newline=None).readline)
