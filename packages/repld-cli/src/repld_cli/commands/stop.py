from __future__ import annotations

import argparse

from repld_cli.kernels import client_of, place_of
from repld_kernel.client import find_project, live_kernels, named_kernels, run_blocking, stop
from repld_kernel.records.preview import clean


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="stop every kernel of yours")


def run(arguments: argparse.Namespace) -> int:
    if arguments.all:
        kernels = live_kernels()
        for info in kernels:
            _stop(info["project"], info["kernel"])
        if not kernels:
            print("No kernel is running.")
        return 0
    project = find_project(arguments.project)
    _stop(project, arguments.kernel)
    if not arguments.kernel and (names := named_kernels(project)):
        print(f"Its named kernels still run: {', '.join(names)}. `repld stop --kernel NAME` ends one.")
    return 0


def _stop(project: str, kernel: str) -> None:
    client = client_of(project, kernel=kernel)
    place = place_of(project, client.paths.kernel)
    if ending := run_blocking(stop(client)):
        print(f"Stopped the kernel for {place}.\n{clean(ending['losses'])}".rstrip())
    else:
        print(f"No kernel is running for {place}.")
