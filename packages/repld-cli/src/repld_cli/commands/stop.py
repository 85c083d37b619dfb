from __future__ import annotations

import argparse

from repld_cli.kernels import client_of
from repld_kernel.client import find_project, live_kernels, run_blocking
from repld_kernel.records.preview import clean


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="stop every kernel of yours")


def run(arguments: argparse.Namespace) -> int:
    projects = [info["project"] for info in live_kernels()] if arguments.all else [find_project(arguments.project)]
    for project in projects:
        ending = run_blocking(client_of(project).stop())
        print(clean(f"Stopped the kernel for {project}." if ending else f"No kernel is running for {project}."))
    if not projects:
        print("No kernel is running.")
    return 0
