"""What the commands share for reaching and describing a kernel."""

from __future__ import annotations

import argparse

from repld_kernel.client import Client, find_project
from repld_kernel.protocol.views import KernelInfo
from repld_kernel.records.preview import clean


def client_for(arguments: argparse.Namespace) -> Client:
    return Client(find_project(arguments.project), "command", name="shell", python=arguments.python)


def describe(info: KernelInfo | None) -> str:
    assert info is not None
    return clean(f"for {info['project']} (pid {info['pid']}, Python {info['python_version']})")
