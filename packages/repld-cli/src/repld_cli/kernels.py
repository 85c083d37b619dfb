"""What the commands share for finding, reaching and describing kernels."""

from __future__ import annotations

import argparse

from repld_kernel.client import Client, find_project
from repld_kernel.client.transport import is_listening
from repld_kernel.errors import KernelBusy
from repld_kernel.paths import KernelPaths
from repld_kernel.protocol.views import KernelInfo
from repld_kernel.records import files
from repld_kernel.records.preview import clean


def client_for(arguments: argparse.Namespace) -> Client:
    return client_of(find_project(arguments.project), arguments.python)


def client_of(project: str, python: str | None = None) -> Client:
    return Client(project, "command", name="shell", python=python)


def live_kernels() -> list[KernelInfo]:
    """This user's running kernels, by project. It asks them nothing, so a frozen one costs no time."""
    infos = (info for paths in KernelPaths.all() if (info := files.read_info(paths)) and _is_live(paths))
    return sorted(infos, key=lambda info: info["project"])


def describe(info: KernelInfo | None) -> str:
    assert info is not None
    return clean(f"for {info['project']} (pid {info['pid']}, Python {info['python_version']})")


def _is_live(paths: KernelPaths) -> bool:
    try:
        return is_listening(paths)
    except KernelBusy:  # its backlog is full
        return True
