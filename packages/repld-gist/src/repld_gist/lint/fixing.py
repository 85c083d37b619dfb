"""`--fix`: applies the rules' fixes, and keeps every other byte of the file."""

from __future__ import annotations

import difflib
import io
import os
from collections.abc import Iterable
from pathlib import Path

import libcst as cst

from repld_gist.concrete import depth
from repld_gist.concrete.tree import Tree
from repld_gist.errors import GistError
from repld_gist.files import declared_encoding, write_files
from repld_gist.folders import StrPath
from repld_gist.lint.ignores import ignored_rules
from repld_gist.lint.rule import Rule, Subject, visit
from repld_gist.lint.rules import RULES
from repld_gist.lint.selection import expand
from repld_gist.lint.surroundings import Surroundings
from repld_gist.source import Unparsable, read_bytes


def fix_source(text: str) -> str:
    """`text` with the removed `__repld_tools__` API rewritten, as far as that is provably safe."""
    mark = "\ufeff" * text.startswith("\ufeff")
    code = text.removeprefix(mark)
    for rule in RULES:
        if rule.FIXES and rule.FIXES in code:
            code = _fixed_by(rule, code)
    return mark + code


def _fixed_by(kind: type[Rule], text: str) -> str:
    tree = _compiled(text)
    if tree is None or not tree.is_verbatim:
        return text
    try:
        [rule] = visit(Subject("gist.py", tree, Surroundings(on_disk=False)), [kind])
        with depth.room():
            fixed = rule.fix({line for line, name in ignored_rules(text) if name == kind.NAME}).code
    except (cst.ParserSyntaxError, cst.CSTValidationError, RecursionError):
        return text
    fixed = _with_original_spacing(fixed, tree.code(tree.module), text)
    return fixed if fixed == text or _compiled(fixed) else text


def _with_original_spacing(fixed: str, unfixed: str, original: str) -> str:
    """libcst drops some whitespace, as in `except E :`. The lines that the fix did not change get theirs back."""
    if unfixed == original:
        return fixed
    after, before, wanted = (io.StringIO(each, newline="").readlines() for each in (fixed, unfixed, original))
    if len(before) != len(wanted):
        return original
    for old, new, count in difflib.SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks():
        after[new : new + count] = wanted[old : old + count]
    return "".join(after)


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


def _compiled(text: str) -> Tree | None:
    try:
        tree = Tree(text)
    except Unparsable:
        return None
    return None if tree.source.compile_problem() else tree
