"""Writes gists so that a failure leaves the folder as it was, and no reader sees half a file."""

from __future__ import annotations

import os
import shutil
import tempfile
import tokenize
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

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
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder) as drafts, ExitStack() as undo:
            for name, data in files.items():
                target = folder / name
                _put(data, Path(drafts, name), target, overwrite, undo)
            undo.pop_all()
    except OSError as error:
        raise GistError(f"Cannot write {target}: {error.strerror}. Nothing was changed.") from None
    return [folder / name for name in files]


def _put(data: bytes, draft: Path, target: Path, overwrite: bool, undo: ExitStack) -> None:
    with draft.open("xb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if overwrite and os.path.lexists(target):
        backup = shutil.copy2(target, draft.with_suffix(".old"), follow_symlinks=False)
        if not target.is_symlink():
            _copy_ownership(target, draft)
        draft.replace(target)
        undo.callback(os.replace, backup, target)
    else:
        target.touch(exist_ok=False)  # claims the name, which `replace` alone would take from another writer
        undo.callback(target.unlink)
        draft.replace(target)


def _copy_ownership(original: Path, draft: Path) -> None:
    status = original.stat()
    with suppress(PermissionError):  # only root may give a file away
        os.chown(draft, status.st_uid, status.st_gid)
    shutil.copymode(original, draft)
