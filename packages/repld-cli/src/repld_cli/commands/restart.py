from __future__ import annotations

import argparse

from repld_cli.commands.start import wait_for_init
from repld_cli.kernels import client_for, describe
from repld_cli.relay import say_if_needed
from repld_kernel.client import run_blocking


def configure(parser: argparse.ArgumentParser) -> None:
    pass


def run(arguments: argparse.Namespace) -> int:
    client = client_for(arguments)
    client.on_event = say_if_needed
    run_blocking(client.restart())
    print(f"Started a fresh kernel {describe(client.info)}.", flush=True)
    wait_for_init(client)
    return 0
