"""Where gists and their records live. Paths are strings, since `pathlib` would slow a kernel's start."""

from __future__ import annotations

import os
import sys

StrPath = str | os.PathLike[str]


def local_folder(project: StrPath) -> str:
    return os.path.join(os.path.abspath(project), "gists")


def global_folder() -> str:
    return os.path.expanduser("~/.repld/gists")


def links_file(project: StrPath) -> str:
    return os.path.join(local_folder(project), ".links")


def registry_file() -> str:
    return os.path.join(xdg_folder("XDG_CONFIG_HOME", "~/.config"), "repld", "gist-registry.json")


def dependency_folder() -> str:
    """Where packages are installed for every gist that runs on this version of Python."""
    version = f"py{sys.version_info.major}.{sys.version_info.minor}{'t' if 't' in sys.abiflags else ''}"
    return os.path.join(xdg_folder("XDG_DATA_HOME", "~/.local/share"), "repld", "deps", version)


def project_of(gist: StrPath) -> str:
    """The folder around the `gists` folder that holds this file."""
    return os.path.dirname(os.path.dirname(os.path.abspath(gist)))


def xdg_folder(variable: str, default: str) -> str:
    value = os.environ.get(variable, "")
    return value if os.path.isabs(value) else os.path.expanduser(default)
