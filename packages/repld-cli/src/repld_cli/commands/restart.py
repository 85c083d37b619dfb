from __future__ import annotations

import argparse

from repld_cli.commands.start import wait_for_init
from repld_cli.kernels import client_for, describe
from repld_cli.relay import say_if_needed
from repld_kernel.client import restart, run_blocking
from repld_kernel.records.preview import clean


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--keep", action="store_true", help="carry the variables over")
    parser.add_argument("--force", action="store_true", help="even if another client has work running")


def run(arguments: argparse.Namespace) -> int:
    client = client_for(arguments)
    client.on_event = say_if_needed
    restarted = run_blocking(restart(client, keep=arguments.keep, force=arguments.force))
    print(f"Started a fresh kernel {describe(client.info)}.", flush=True)
    if restarted.report:
        print(clean(restarted.report), flush=True)
    wait_for_init(client)
    return int(restarted.failed)
