from __future__ import annotations

import argparse
import json
import math
import os
import sys

from repld_cli.arguments import seconds
from repld_cli.waking import next_wakeup
from repld_kernel.client import find_project
from repld_kernel.errors import RepldError
from repld_kernel.protocol import wakeups


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--timeout", type=seconds, default=math.inf, metavar="SECONDS", help="give up after this long")
    parser.add_argument(
        "--hook",
        choices=("claude", "codex", "gemini", "opencode", "copilot"),
        help="as this host's hook: wait for the session that ran it, and end with that session",
    )


def run(arguments: argparse.Namespace) -> int:
    waiter = _hook(arguments.hook) if arguments.hook else wakeups.Waiter(project=find_project(arguments.project))
    wakeup = next_wakeup(waiter, arguments.timeout)
    if wakeup is None:
        return 1
    if arguments.hook == "codex":
        os.execvp("codex", ["codex", "queue", "--thread", waiter["session"], "--message", wakeup])
    print(wakeup)
    return 0


def _hook(host: str) -> wakeups.Waiter:
    waiter = wakeups.Waiter(host=wakeups.host_of(os.getpid()))
    match host:
        case "codex":  # one process has a bridge for each thread
            try:
                waiter["session"] = json.load(sys.stdin)["session_id"]
            except (ValueError, LookupError, TypeError):
                raise RepldError("Codex's hook needs a JSON object with `session_id` on stdin.") from None
        case "opencode":  # one process has a bridge for each folder
            waiter["folder"] = os.getcwd()
        case "copilot":  # an extension is a process of its own
            waiter["host"] = wakeups.host_of(waiter["host"])
        case "gemini":  # the turn is held meanwhile
            waiter["while_busy"] = True
    return waiter
