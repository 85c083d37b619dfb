from __future__ import annotations

import argparse
import json

from repld_cli.kernels import client_for, describe
from repld_kernel.client import run_blocking
from repld_kernel.protocol.requests import GetStatus


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> int:
    status = run_blocking(client_for(arguments).request(GetStatus()))
    if arguments.json:
        print(json.dumps(status))
    else:
        print(f"Running {describe(status)}: {status['cells']} cells run, {len(status['running'])} tasks running.")
    return 0
