from __future__ import annotations

import argparse
import json
import os
import signal
import sys

from repld_cli.arguments import add_json_option
from repld_cli.kernels import client_for
from repld_cli.relay import FIRST_WAIT, Relay, as_json
from repld_cli.terminal import INTERRUPTED, has_terminal, say
from repld_kernel import limits
from repld_kernel.client import new_task_id, run_blocking
from repld_kernel.errors import RepldError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("code", nargs="?", help="the Python to run (default: stdin, or a prompt in a terminal)")
    parser.add_argument("--now", action="store_true", help="do not wait for other cells")
    parser.add_argument("--at", default="", metavar="FRAME", help="run in a frame: error, TASK or TASK:N")
    add_json_option(parser, "print the outcome as JSON, at the end")
    parser.set_defaults(misuse=parser.error)


def run(arguments: argparse.Namespace) -> int:
    if arguments.code is None and os.isatty(0):
        if arguments.json or not has_terminal():
            arguments.misuse("give the code as an argument or on stdin; the prompt needs a terminal and no --json")
        from repld_cli.pane import run_pane

        return run_pane(arguments)
    code = _read_script() if arguments.code in (None, "-") else arguments.code
    client = client_for(arguments)
    relay = Relay(client, streams=not arguments.json)
    run_blocking(client.start())
    task_id, ctrl_c = new_task_id(), _CtrlC()
    try:
        task = relay.follow(
            run_blocking(client.exec(code, FIRST_WAIT, task_id, now=arguments.now, at=arguments.at)),
            lambda: ctrl_c.pressed,
        )
    except BrokenPipeError:  # our reader has gone, as with `| head`, so the cell stops too
        run_blocking(client.cancel(task_id))
        raise
    interrupted = not task["done"] and ctrl_c.pressed
    if interrupted:
        outcome = run_blocking(client.cancel(task_id))
        task = run_blocking(client.get_task(task_id))
        if not outcome["cancelled"] or task["leftovers"]:
            say(f"Task {task_id}: {outcome['message']}")
    if arguments.json:
        print(json.dumps(as_json(task)))
    succeeded = relay.conclude(task)
    return INTERRUPTED if interrupted else 0 if succeeded else 1


class _CtrlC:
    """Notes the first Ctrl-C, which must not land in the middle of a message. A second one ends the command."""

    def __init__(self) -> None:
        self.pressed = False
        signal.signal(signal.SIGINT, self._note)

    def _note(self, *_: object) -> None:
        self.pressed = True
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _read_script() -> str:
    from importlib.util import decode_source

    most = 4 * limits.CODE_CHARS
    script = sys.stdin.buffer.read(most + 1)
    if len(script) > most:
        raise RepldError(f"The script is over the limit of {limits.CODE_CHARS:,} characters. Import it from a cell.")
    try:
        return decode_source(script)
    except (SyntaxError, UnicodeDecodeError) as error:
        raise RepldError(f"The script on stdin cannot be read as text ({error}). Save it as UTF-8.") from None
