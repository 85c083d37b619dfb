"""Reads a human's answer to a gate. Every answering surface goes through this one parser and its wording."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from repld_kernel.errors import RepldError
from repld_kernel.paths import KernelPaths
from repld_kernel.protocol.views import GateView
from repld_kernel.records.history import History
from repld_kernel.records.preview import one_line, shorten

_YES_NO = ("yes", "no")
_SURFACES = {"pane": "in the pane", "command": "with `repld gate answer`"}
_LISTED_CHARS = 2000


def parse_answer(kind: str, options: Sequence[str], text: str, default: object = None) -> str | bool:
    """The value that `text` stands for. A wrong answer raises `RepldError`, which names the valid ones."""
    if kind == "ask":
        return default if not text and isinstance(default, str) else text
    choice = _choice(_YES_NO if kind == "confirm" else options, text)
    if choice is None:
        raise RepldError(f"{text[:80]!r} is not an answer to this question. Answer {valid_answers(kind, options)}.")
    return choice == "yes" if kind == "confirm" else choice


def _choice(options: Sequence[str], text: str) -> str | None:
    answer = text.strip()
    folded = answer.casefold()
    # A name beats a number, so the option "2" is never mistaken for the second one.
    for candidates in (
        {option for option in options if option == text},
        {option for option in options if option.strip() == answer},
        {option for option in options if option.strip().casefold() == folded},
        {option for number, option in enumerate(options, 1) if str(number) == answer},
        {option for option in options if option.casefold() in _YES_NO and option[0].casefold() == folded},
    ):
        if candidates:
            return candidates.pop() if len(candidates) == 1 else None
    return None


def valid_answers(kind: str, options: Sequence[str]) -> str:
    if kind != "choose":
        return "yes or no" if kind == "confirm" else "with any text"
    listed = ", ".join(f"{number}) {one_line(option, 80)}" for number, option in enumerate(options, 1))
    return "one of: " + shorten(listed, _LISTED_CHARS, "`repld gate` lists them all")


def commands_for(gate: GateView) -> str:
    """What to type, indented."""
    if gate.get("secret"):
        return f"  {gate['command']}"  # which asks, so that the answer is in no shell's history
    return "\n".join(f"  {gate['command']} {word}" for word in (_YES_NO if gate["kind"] == "confirm" else ["ANSWER"]))


def how_to_answer(gate: GateView) -> str:
    """The commands, and the options if there are any."""
    options = f"\nANSWER is {valid_answers('choose', gate['options'])}" if gate["options"] else ""
    secret = "\nIt prompts for the answer, which is a secret. They should not tell it to you."
    return commands_for(gate) + options + (secret if gate.get("secret") else "")


def outcome(gate: GateView) -> str:
    """How a closed gate ended."""
    if gate["state"] == "answered":
        return "was answered " + _SURFACES.get(gate["surface"] or "", "on a pinned tab")
    return "expired" if gate["state"] == "expired" else "was withdrawn"


def why_not_open(gate_id: str, kernels: Iterable[KernelPaths]) -> str:
    """What the journals know of a gate that no kernel has open."""
    for paths in kernels:
        if gate := History(paths).gate(gate_id):
            ending = "ended with its kernel" if gate["state"] == "open" else outcome(gate)
            return f"Gate {gate_id} is closed: it {ending}. `repld gate` lists the open ones."
    return f"There is no gate {gate_id[:40]!r}. `repld gate` lists the open ones."
