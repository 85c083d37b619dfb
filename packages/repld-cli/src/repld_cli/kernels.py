"""What the commands share for finding, reaching and describing kernels."""

from __future__ import annotations

import argparse

from repld_kernel.client import Client, find_project
from repld_kernel.client import live_kernels as live_kernels
from repld_kernel.protocol.views import KernelInfo
from repld_kernel.records.preview import clean


def client_for(arguments: argparse.Namespace) -> Client:
    return client_of(find_project(arguments.project), arguments.python)


def client_of(project: str, python: str | None = None) -> Client:
    return Client(project, "command", name="shell", python=python)


def describe(info: KernelInfo | None) -> str:
    assert info is not None
    return clean(f"for {info['project']} (pid {info['pid']}, Python {info['python_version']})")
