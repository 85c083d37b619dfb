"""Measures ipykernel through jupyter_client. It runs in their environment, and prints its figures as JSON."""

import importlib
import json
import sys
from functools import partial
from typing import Any

from peers import cells
from rig import milliseconds, resident_mb


def measure() -> dict[str, float]:
    manager: Any = importlib.import_module("jupyter_client").KernelManager(transport="ipc", ip=sys.argv[1])
    client: Any = None

    def run(code: str, expect: str) -> None:
        seen: list[str] = []

        def keep(message: Any) -> None:
            content = message["content"]
            seen.append(content.get("text", "")[-100:] + content.get("data", {}).get("text/plain", ""))

        client.execute_interactive(code, output_hook=keep, timeout=120)
        if expect not in "".join(seen):
            raise RuntimeError(f"{code!r} should have given {expect!r}")

    def start() -> None:
        nonlocal client
        manager.start_kernel()
        client = manager.client()
        client.start_channels()
        client.wait_for_ready()
        run(*cells.TRIVIAL)

    figures = {"first": milliseconds(start), "memory": resident_mb(manager.provisioner.pid)}
    run("import asyncio, sys", "")
    for name, (cell, repeats) in cells.TIMED.items():
        figures[name] = milliseconds(partial(run, *cell), repeats, warm_up=1)
    manager.shutdown_kernel(now=True)
    return figures


if __name__ == "__main__":
    print(json.dumps(measure()))
