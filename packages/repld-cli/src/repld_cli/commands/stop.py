from __future__ import annotations

import argparse

from repld_cli.kernels import client_for
from repld_kernel.client import run_blocking


def configure(parser: argparse.ArgumentParser) -> None:
    pass


def run(arguments: argparse.Namespace) -> int:
    ending = run_blocking(client_for(arguments).stop())
    print("Stopped the kernel." if ending else "No kernel is running.")
    return 0
