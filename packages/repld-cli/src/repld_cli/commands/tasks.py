from __future__ import annotations

import argparse
import json
import math
import time

from repld_cli.arguments import add_json_option, add_project_options, count, seconds
from repld_cli.kernels import client_for
from repld_cli.relay import Relay, as_json
from repld_cli.terminal import duration, print_table, say
from repld_kernel.client import Client, find_project, kernel_of_task, run_blocking, task_id_of
from repld_kernel.protocol.views import TaskSummary
from repld_kernel.records.preview import clean, one_line


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-n", type=count, default=20, help="how many finished tasks to list (default: 20)")
    add_json_option(parser)
    parser.set_defaults(action=_list)
    actions = parser.add_subparsers(metavar="ACTION")
    wait = actions.add_parser("wait", help="wait for tasks, and print their output")
    wait.add_argument("ids", nargs="*", metavar="ID", help="default: all that are running, tickers aside")
    wait.add_argument("--timeout", type=seconds, default=math.inf, metavar="SECONDS", help="give up after this long")
    cancel = actions.add_parser("cancel", help="stop tasks")
    cancel.add_argument("ids", nargs="+", metavar="ID")
    for subparser, action in ((wait, _wait), (cancel, _cancel)):
        add_project_options(subparser)
        subparser.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print a JSON line each")
        subparser.set_defaults(action=action)


def run(arguments: argparse.Namespace) -> int:
    if not arguments.kernel and (names := getattr(arguments, "ids", None)):
        arguments.kernel = kernel_of_task(find_project(arguments.project), names[0])
    return 0 if arguments.action(client_for(arguments), arguments) else 1


def print_tasks(tasks: list[TaskSummary]) -> None:
    rows = [
        (
            task["task_id"],
            f"cell {task['cell']}" if task["cell"] else task["kind"],
            task["state"],
            duration(task["seconds"]),
            one_line(task["client"], 12),
            one_line(task["label"], 30),
        )
        for task in tasks
    ]
    print_table([("ID", "KIND", "STATE", "TIME", "BY", "LABEL"), *rows])


def _ids(client: Client, arguments: argparse.Namespace) -> list[str]:
    return [run_blocking(task_id_of(client, name)) for name in arguments.ids]


def _list(client: Client, arguments: argparse.Namespace) -> bool:
    tasks = run_blocking(client.tasks(arguments.n))
    if arguments.json:
        print(json.dumps(tasks))
    elif tasks:
        print_tasks(tasks)
    else:
        print("No tasks.")
    return True


def _wait(client: Client, arguments: argparse.Namespace) -> bool:
    deadline = time.monotonic() + arguments.timeout
    ids = _ids(client, arguments) or [
        task["task_id"] for task in run_blocking(client.tasks(0)) if task["kind"] != "every"
    ]
    succeeded = True
    # Each is looked up first, so that a mistyped id is not found out after a long wait.
    for task in [run_blocking(client.get_task(task_id)) for task_id in ids]:
        relay = Relay(client, streams=not arguments.json)
        task = relay.follow(run_blocking(client.get_task(task["task_id"])), lambda: False, deadline)
        if arguments.json:
            print(json.dumps(as_json(task)), flush=True)
        succeeded &= relay.conclude(task)
        if task["state"] in ("queued", "running"):
            say(f"Task {task['task_id']} is still running ({task['where']}).")
    return succeeded


def _cancel(client: Client, arguments: argparse.Namespace) -> bool:
    succeeded = True
    for task_id in _ids(client, arguments):
        outcome = run_blocking(client.cancel(task_id))
        print(json.dumps(outcome) if arguments.json else clean(f"{task_id}: {outcome['message']}"))
        succeeded &= outcome["cancelled"]
    return succeeded
