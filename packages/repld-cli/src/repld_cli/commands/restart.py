from __future__ import annotations

import argparse

from repld_cli.kernels import client_for, describe
from repld_kernel.client import run_blocking


def configure(parser: argparse.ArgumentParser) -> None:
    pass


def run(arguments: argparse.Namespace) -> int:
    client = client_for(arguments)
    run_blocking(client.restart())
    print(f"Started a fresh kernel {describe(client.info)}.")
    return 0
