from __future__ import annotations

import argparse

from repld_cli.kernels import client_of, place_of
from repld_kernel.client import find_project, live_kernels, named_kernels, run_blocking


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="stop every kernel of yours")


def run(arguments: argparse.Namespace) -> int:
    project = "" if arguments.all else find_project(arguments.project)
    chosen = (
        [(project, arguments.kernel)] if project else [(each["project"], each["kernel"]) for each in live_kernels()]
    )
    for folder, kernel in chosen:
        client = client_of(folder, kernel=kernel)
        place = place_of(folder, client.paths.kernel)
        print(
            f"Stopped the kernel for {place}." if run_blocking(client.stop()) else f"No kernel is running for {place}."
        )
    if not chosen:
        print("No kernel is running.")
    if project and not arguments.kernel and (names := named_kernels(project)):
        print(f"Its named kernels still run: {', '.join(names)}. `repld stop --kernel NAME` ends one.")
    return 0
