"""Writes gists so that a failure leaves the folder as it was."""

from __future__ import annotations

import os
import shutil
import tempfile
import tokenize
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from repld_gist.atomic import replace_file
from repld_gist.errors import GistError


def declared_encoding(data: bytes) -> str:
    """The encoding that Python would read this file in. Raises `SyntaxError` if there is none."""
    # Unlike the compiler, `tokenize` wants these two lines to be UTF-8 and to end in a line feed.
    lines = (line.decode(errors="replace").encode() for line in data.splitlines(keepends=True))
    return tokenize.detect_encoding(lines.__next__)[0]


def write_files(folder: Path, files: Mapping[str, bytes], *, overwrite: bool = False) -> list[Path]:
    """Write all of `files`, or none."""
    target = folder
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".backup-", dir=folder) as backups, ExitStack() as undo:
            for name, data in files.items():
                target = folder / name
                _prepare_undo(target, Path(backups, name), overwrite, undo)
                replace_file(target, data)
            undo.pop_all()
    except OSError as error:
        raise GistError(f"Cannot write {target}: {error.strerror}. Nothing was changed.") from None
    return [folder / name for name in files]


def _prepare_undo(target: Path, backup: Path, overwrite: bool, undo: ExitStack) -> None:
    if overwrite and os.path.lexists(target):
        undo.callback(os.replace, shutil.copy2(target, backup, follow_symlinks=False), target)
    else:
        target.touch(exist_ok=False)  # claims the name, which replacing alone would take from another writer
        undo.callback(target.unlink)
