"""`--fix`: rewrites the removed tool API, and keeps every other byte of the file."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from repld_gist.errors import GistError
from repld_gist.files import declared_encoding, write_files
from repld_gist.folders import StrPath
from repld_gist.lint.ignores import ignored_rules
from repld_gist.lint.migration.plan import Plan
from repld_gist.lint.migration.removed_api import DECLARATION
from repld_gist.lint.rules import legacy, syntax
from repld_gist.lint.selection import expand
from repld_gist.source import Source, Unparsable, read_bytes


def fix_source(text: str) -> str:
    """`text` with the removed `__repld_tools__` API rewritten, as far as that is provably safe."""
    if DECLARATION not in text or not (source := _compiled(text)):
        return text
    plan = Plan(source)
    ignored = {line for line, rule in ignored_rules(text) if rule == legacy.RULE.name}
    if any(each.lineno in ignored for each in plan.declarations):
        return text
    moves = [move for move in plan.moves if move.handler.lineno not in ignored]
    spent = plan.spent_entries(moves)
    if not moves and spent is None:
        return text
    from repld_gist.lint.migration.rewrite import rewrite  # libcst takes longer to import than most runs take

    mark = "\ufeff" * text.startswith("\ufeff")
    fixed = mark + rewrite(text.removeprefix(mark), moves, spent)
    return fixed if _compiled(fixed) else text


def fix_paths(paths: Iterable[StrPath]) -> list[str]:
    """Apply `fix_source` to files and folders of gists, and return the files that changed.

    Each keeps its encoding, line endings and permissions, and is replaced atomically.
    """
    return [path for path in list(expand(paths)) if _fix_file(Path(path).resolve())]


def _fix_file(path: Path) -> bool:
    try:
        before = read_bytes(path)
        encoding = declared_encoding(before)
        text = before.decode(encoding)
    except (GistError, SyntaxError, ValueError, LookupError):
        return False  # `syntax` reports it
    if text.encode(encoding) != before or (fixed := fix_source(text)) == text:
        return False
    if not os.access(path, os.W_OK):
        raise GistError(f"Cannot fix {path}, which is read-only. Make it writable, or leave out --fix.")
    if read_bytes(path) != before:
        raise GistError(f"{path} changed while it was being fixed, so it was left alone. Try again.")
    # Only a string that the fix wrote can hold what the encoding lacks, and there an escape means the same.
    write_files(path.parent, {path.name: fixed.encode(encoding, "backslashreplace")}, overwrite=True)
    return True


def _compiled(text: str) -> Source | None:
    try:
        source = Source(text)
    except Unparsable:
        return None
    return None if syntax.compile_problem(source) else source
