"""The pane: a live view of the kernel above a prompt of one's own."""

from __future__ import annotations

import argparse
import asyncio

from repld_cli.pane.pane import Pane
from repld_kernel.client import Client, find_project
from repld_kernel.client.aio import AsyncioConnection


def run_pane(arguments: argparse.Namespace) -> int:
    project = find_project(arguments.project)
    kernel = arguments.kernel
    while True:
        pane = Pane(Client(project, "pane", kernel=kernel, python=arguments.python, connection=AsyncioConnection))
        farewell = asyncio.run(pane.run())
        if pane.next_kernel is None:
            print(farewell)
            return 0
        kernel = pane.next_kernel
