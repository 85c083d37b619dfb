from __future__ import annotations

import argparse
import getpass
import json
import sys
from collections.abc import Iterator
from contextlib import suppress

from repld_cli.arguments import add_json_option
from repld_cli.kernels import client_of, place_of
from repld_cli.terminal import painter, say
from repld_cli.transcript.wording import answer_text, question_text
from repld_kernel.answers import commands_for, why_not_open
from repld_kernel.client import Client, live_kernels, run_blocking
from repld_kernel.errors import RepldError
from repld_kernel.paths import KernelPaths
from repld_kernel.protocol.requests import AnswerGate, ListGates
from repld_kernel.protocol.views import GateView
from repld_kernel.records.preview import clean

_PATIENCE = 1.5
_USAGE = "give the gate's id and then the answer; `repld gate` lists the open gates"


def configure(parser: argparse.ArgumentParser) -> None:
    add_json_option(parser)
    parser.set_defaults(words=None)
    answer = parser.add_subparsers(metavar="ACTION").add_parser(
        "answer", usage="repld gate answer ID [ANSWER...]", help="answer a question"
    )
    answer.add_argument("words", nargs=argparse.REMAINDER, metavar="ID ANSWER", help="all after the id is the answer")
    answer.set_defaults(misuse=answer.error)


def run(arguments: argparse.Namespace) -> int:
    if arguments.words is None:
        return _list(as_json=arguments.json)
    if not arguments.words:
        arguments.misuse(_USAGE)
    gate_id, *words = arguments.words
    client, gate = _find(gate_id)
    if not words and not gate.get("secret"):
        arguments.misuse(_USAGE)
    text = " ".join(words) if words else _read_secret(gate)
    answered = run_blocking(client.request(AnswerGate(gate_id=gate_id, answer=text)))
    print(f"Answered {gate_id}." if gate.get("secret") else f"Answered {gate_id}: {answer_text(answered['answer'])}")
    return 0


def _list(*, as_json: bool) -> int:
    silent: list[str] = []
    gates = list(_open_gates(silent))
    paint = painter()
    if as_json:
        print(
            json.dumps([{**gate, "project": client.project, "kernel": client.paths.kernel} for client, gate in gates])
        )
    elif gates:
        entries = (
            f"{paint(gate['gate_id'], 'bold yellow')} {paint(_place(client), 'dim')}\n"
            f"{question_text(gate)}\n{paint(commands_for(gate), 'dim')}"
            for client, gate in gates
        )
        print("\n\n".join(entries))
    elif not silent:
        print("No question is waiting.")
    for problem in silent:
        say(problem)
    return 1 if silent else 0


def _place(client: Client) -> str:
    return place_of(client.project, client.paths.kernel)


def _read_secret(gate: GateView) -> str:
    if sys.stdin.isatty():
        with suppress(EOFError):
            return getpass.getpass(clean(gate["prompt"]).rstrip() + " ")
    elif piped := sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape"):
        return piped.removesuffix("\n").removesuffix("\r")
    raise RepldError("No answer was given, and the question is still open. Type it at a terminal, or pipe it in.")


def _find(gate_id: str) -> tuple[Client, GateView]:
    silent: list[str] = []
    for client, gate in _open_gates(silent):
        if gate["gate_id"] == gate_id:
            return client, gate
    raise RepldError("\n".join(silent) or why_not_open(gate_id, KernelPaths.all()))


def _open_gates(silent: list[str]) -> Iterator[tuple[Client, GateView]]:
    """The gates of all the user's kernels. One that cannot be asked is noted in `silent`, and holds up no other."""
    for info in live_kernels():
        client = client_of(info["project"], kernel=info["kernel"])
        try:
            gates = run_blocking(client.request(ListGates(), patience=_PATIENCE))
        except RepldError as error:
            silent.append(f"Cannot see the gates of {_place(client)}. {error}")
        else:
            yield from ((client, gate) for gate in gates)
        client.close()
