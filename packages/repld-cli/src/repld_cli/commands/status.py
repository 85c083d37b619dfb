from __future__ import annotations

import argparse
import json
import time
from collections.abc import Mapping

from repld_cli.arguments import add_json_option
from repld_cli.commands.tasks import print_tasks
from repld_cli.kernels import client_for, describe, place_of
from repld_cli.terminal import duration, print_table
from repld_kernel.client import Client, live_kernels, run_blocking
from repld_kernel.errors import KernelBusy, KernelGone, NoKernel
from repld_kernel.protocol.requests import GetStatus
from repld_kernel.protocol.state import GetHealth, Health
from repld_kernel.protocol.views import Status
from repld_kernel.records.preview import clean, one_line
from repld_kernel.wording import as_of, in_bytes

_PATIENCE = 1.5


def configure(parser: argparse.ArgumentParser) -> None:
    add_json_option(parser)


def run(arguments: argparse.Namespace) -> int:
    client = client_for(arguments)
    kernel = client.paths.kernel
    status: Status | None = None
    health: Health | None = None
    facts: Mapping[str, object]
    try:
        status = run_blocking(client.request(GetStatus(), patience=_PATIENCE))
        health = run_blocking(client.request(GetHealth(), patience=_PATIENCE))
        facts = {**status, **health}
        state, headline = "running", f"Running {describe(status)}."
    except KernelBusy as busy:
        status, facts = None, client.info or {}
        state, headline = "frozen", f"Frozen {describe(client.info)}. {busy}" if client.info else str(busy)
    except (NoKernel, KernelGone):
        status, facts = None, {}
        state, headline = "stopped", f"No kernel is running for {place_of(client.project, kernel)}. {_why_none(client)}"
    others = [info for info in live_kernels() if (info["project"], info["kernel"]) != (client.project, kernel)]
    if arguments.json:
        print(json.dumps({"state": state, "project": client.project, "kernel": kernel, **facts, "others": others}))
        return 0 if status else 1
    print(clean(headline))
    if status and health:
        _print_details(status, health)
    if others:
        print("\nYour other kernels:")
        rows = [
            (str(each["pid"]), each["python_version"], _age(each["started"]), each["project"], each["kernel"])
            for each in others
        ]
        print_table([("PID", "PYTHON", "UP", "PROJECT", "NAME" if any(row[-1] for row in rows) else ""), *rows])
    return 0 if status else 1


def _print_details(status: Status, health: Health) -> None:
    save = health["last_save"]
    unsaved = "not yet" if health["autosave"] else "autosave is off"
    for name, value in (
        ("Python", status["python"]),
        ("Up", _age(status["started"])),
        ("Cells", f"{status['cells']:,}"),
        ("Memory", in_bytes(health["memory"]["used"])),
        ("Saved", f"{as_of(save['cell'])}, {_age(save['time'])} ago" if save else unsaved),
        ("Clients", ", ".join(status["clients"]) or "none"),
    ):
        print(f"  {name:<9}{clean(value)}")
    if status["running"]:
        print()
        print_tasks(status["running"])
    if status["gates"]:
        print("\nWaiting for you (`repld gate` says how to answer):")
        print_table(
            [("ID", "QUESTION"), *((each["gate_id"], one_line(each["prompt"], 66)) for each in status["gates"])]
        )


def _why_none(client: Client) -> str:
    run_blocking(client.record_ending())
    if crash := client.history.crash():
        return f"The last one crashed {_age(crash['time'])} ago; `repld log` says how."
    return "`repld start` starts one."


def _age(since: float) -> str:
    return duration(time.time() - since)
