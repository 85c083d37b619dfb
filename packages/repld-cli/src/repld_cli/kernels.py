"""What the commands share for finding, reaching and describing kernels."""

from __future__ import annotations

import argparse

from repld_kernel.client import Client, find_project
from repld_kernel.client import live_kernels as live_kernels
from repld_kernel.protocol.views import KernelInfo
from repld_kernel.records.preview import clean


def client_for(arguments: argparse.Namespace) -> Client:
    return client_of(find_project(arguments.project), arguments.python, arguments.kernel)


def client_of(project: str, python: str | None = None, kernel: str = "") -> Client:
    return Client(project, "command", name="shell", kernel=kernel, python=python)


def place_of(project: str, kernel: str) -> str:
    return clean(f"{project}, named {kernel}" if kernel else project)


def describe(info: KernelInfo | None) -> str:
    assert info is not None
    return clean(
        f"for {place_of(info['project'], info['kernel'])} (pid {info['pid']}, Python {info['python_version']})"
    )
