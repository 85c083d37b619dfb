from __future__ import annotations

import argparse
import sys

from repld_cli.kernels import client_for
from repld_kernel.client import run_blocking


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("code", help="the Python to run")


def run(arguments: argparse.Namespace) -> int:
    client = client_for(arguments)
    task = run_blocking(client.exec(arguments.code, 1))
    while not task["done"]:
        task = run_blocking(client.get_task(task["task_id"], 60))
    sys.stdout.write(task["text"])
    return 0 if task["state"] == "done" else 1
