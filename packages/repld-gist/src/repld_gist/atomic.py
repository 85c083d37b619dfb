"""Replaces a user's file so that no reader sees half of it. Kernels load this as they start, so it needs only `os`."""

from __future__ import annotations

import os
import stat
from contextlib import suppress

from repld_gist.folders import StrPath


def replace_file(path: StrPath, data: bytes) -> None:
    """The file keeps its mode and owner. A symlink is itself replaced, so resolve `path` to write through one."""
    draft = os.path.join(os.path.dirname(path), f".draft-{os.urandom(6).hex()}")
    try:
        with open(draft, "xb") as file:
            _copy_ownership(path, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft)
        raise


def _copy_ownership(original: StrPath, draft: str) -> None:
    with suppress(FileNotFoundError):
        if stat.S_ISREG((status := os.lstat(original)).st_mode):
            with suppress(PermissionError):  # only root may give a file away
                os.chown(draft, status.st_uid, status.st_gid)
            os.chmod(draft, status.st_mode)
