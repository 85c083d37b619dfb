from __future__ import annotations

import argparse

from repld_cli.kernels import client_for, describe
from repld_cli.relay import say_if_needed
from repld_cli.terminal import say
from repld_kernel.client import Client, run_blocking
from repld_kernel.errors import KernelBusy, KernelGone
from repld_kernel.protocol.requests import ListTasks

_INIT_SECONDS = 3.0


def configure(parser: argparse.ArgumentParser) -> None:
    pass


def run(arguments: argparse.Namespace) -> int:
    client = client_for(arguments)
    client.on_event = say_if_needed
    if not run_blocking(client.start()):
        print(f"A kernel is already running {describe(client.info)}.")
        return 0
    print(f"Started a kernel {describe(client.info)}.", flush=True)
    wait_for_init(client)
    return 0


def wait_for_init(client: Client) -> None:
    """Stay long enough to hear what happened at boot."""
    try:
        running = run_blocking(client.request(ListTasks(finished=0)))
    except KernelBusy:
        say("The kernel is busy starting up. `repld status` shows when it is free.")
        return
    for task in running:
        if task["kind"] == "init":
            init = run_blocking(client.get_task(task["task_id"], _INIT_SECONDS))
            if not init["done"]:
                say(f"{init['label']} is still running ({init['where']}). See `repld tasks wait {init['task_id']}`.")
            elif init["state"] == "lost":
                raise KernelGone(f"{init['label']} ended the kernel:\n{init['text']}".rstrip())
