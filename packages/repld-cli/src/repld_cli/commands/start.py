from __future__ import annotations

import argparse

from repld_cli.kernels import client_for, describe
from repld_kernel.client import run_blocking


def configure(parser: argparse.ArgumentParser) -> None:
    pass


def run(arguments: argparse.Namespace) -> int:
    client = client_for(arguments)
    started = run_blocking(client.start())
    print(f"{'Started a kernel' if started else 'A kernel is already running'} {describe(client.info)}.")
    return 0
