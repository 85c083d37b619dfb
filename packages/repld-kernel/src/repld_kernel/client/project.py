"""Decides which folder is the project, and finds the projects that have a kernel."""

from __future__ import annotations

import os

from repld_kernel.client.transport import is_listening
from repld_kernel.errors import KernelBusy, RepldError
from repld_kernel.paths import KernelPaths
from repld_kernel.protocol.views import KernelInfo
from repld_kernel.records import files

_MARKERS = ("repld_init.py", "gists/", "pyproject.toml", ".git")


def find_project(named: str | os.PathLike[str] | None = None, *, default: str | None = None) -> str:
    """The project around `named`, else REPLD_PROJECT, else `default`, else the working directory."""
    try:
        start = os.path.realpath(os.path.expanduser(named or os.environ.get("REPLD_PROJECT") or default or "."))
    except FileNotFoundError:
        raise RepldError("The working directory no longer exists. Pass --project FOLDER.") from None
    if not os.path.isdir(start):
        if os.path.exists(KernelPaths.of(start).socket):
            return start  # its kernel has outlived it, and can still be stopped
        raise RepldError(f"The project {start} is not a folder. Check --project and REPLD_PROJECT.")
    if start == "/":
        raise RepldError("The root folder cannot be a project. Pass --project FOLDER.")
    user_home = os.path.realpath(os.path.expanduser("~"))
    folder = start
    while folder not in ("/", user_home):
        signs = (*(f"{folder}/{marker}" for marker in _MARKERS), KernelPaths.of(folder).socket)
        if any(map(os.path.exists, signs)):
            return folder
        folder = os.path.dirname(folder)
    return start


def live_kernels() -> list[KernelInfo]:
    """This user's running kernels, by project. It asks them nothing, so a frozen one costs no time."""
    infos = (info for paths in KernelPaths.all() if (info := files.read_info(paths)) and _is_live(paths))
    return sorted(infos, key=lambda info: (info["project"], info["kernel"]))


def named_kernels(project: str) -> list[str]:
    """The names of the project's running kernels, besides its main one."""
    return [paths.kernel for paths in KernelPaths.named(project) if _is_live(paths)]


def _is_live(paths: KernelPaths) -> bool:
    try:
        return is_listening(paths)
    except KernelBusy:  # its backlog is full
        return True
