"""Gives a kernel a copy of repld's code, so that it can still import once repld has been upgraded or removed."""

from __future__ import annotations

import fcntl
import glob
import os
import time
import zlib
from contextlib import suppress

from repld_gist.folders import xdg_folder
from repld_kernel import limits
from repld_kernel.importing import bundled
from repld_kernel.records.files import read_bytes


def pinned(packages: dict[str, str]) -> dict[str, str]:
    """Where a kernel should load each package from, given its installed folder. Kernels of one install share a copy.

    An editable install is used in place, as is any install if the copy cannot be written.
    """
    if not _records(packages["repld_kernel"]):
        return packages
    root = os.path.join(xdg_folder("XDG_CACHE_HOME", "~/.cache"), "repld", "code")
    copy = os.path.join(root, "".join(f"{_checksum(folder):08x}" for folder in packages.values()))
    copies = {name: os.path.join(copy, os.path.basename(folder)) for name, folder in packages.items()}
    with suppress(OSError):
        if not all(os.path.exists(f"{folder}/__init__.py") for folder in copies.values()):
            _copy(packages, copy)
        os.utime(copy)
        _delete_unused(root)
        return copies
    return packages


def _records(folder: str) -> list[str]:
    """The installer's list of a package's files and their hashes. An editable install has none beside the package."""
    return glob.glob(f"{glob.escape(folder)}-*.dist-info/RECORD")


def _checksum(folder: str) -> int:
    contents = map(read_bytes, _records(folder) or [f"{folder}/__init__.py"])
    return zlib.crc32(b"".join([os.fsencode(folder), *contents]))


def _copy(packages: dict[str, str], copy: str) -> None:
    import shutil  # late: only the first start after an install copies
    import tempfile

    os.makedirs(os.path.dirname(copy), 0o700, exist_ok=True)
    if os.path.exists(copy):  # a cache cleaner has taken part of it
        shutil.rmtree(copy)
    # Renamed into place, so that a kernel of another project never starts on half a copy.
    draft = tempfile.mkdtemp(dir=os.path.dirname(copy))
    try:
        for folder in packages.values():
            shutil.copytree(folder, os.path.join(draft, os.path.basename(folder)))
        os.symlink(os.path.dirname(packages["repld_kernel"]), os.path.join(draft, bundled.INSTALL_LINK))
        os.rename(draft, copy)
    except OSError:
        shutil.rmtree(draft, ignore_errors=True)
        if not os.path.exists(copy):
            raise


def _delete_unused(root: str) -> None:
    """Delete the copies that no kernel has started on lately. A running kernel's keeper has a lock on its copy."""
    for name in os.listdir(root):
        with suppress(OSError):
            if os.path.getmtime(copy := os.path.join(root, name)) < time.time() - limits.DEAD_KERNEL_DAYS * 86400:
                import shutil

                folder = os.open(copy, os.O_RDONLY)
                try:
                    fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(copy)
                finally:
                    os.close(folder)
