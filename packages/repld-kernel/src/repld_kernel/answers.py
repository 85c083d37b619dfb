"""Reads a human's answer to a gate. Every answering surface goes through this one parser."""

from __future__ import annotations

from collections.abc import Sequence

from repld_kernel.errors import RepldError

_YES_NO = {"y": True, "yes": True, "1": True, "n": False, "no": False, "2": False}


def parse_answer(kind: str, options: Sequence[str], text: str) -> str | bool:
    """The value that `text` stands for. A wrong answer raises `RepldError`, which names the valid ones."""
    if kind == "ask":
        return text
    answer = text.strip()
    if kind == "confirm":
        if answer.casefold() in _YES_NO:
            return _YES_NO[answer.casefold()]
    else:
        # A name beats a number, so the option "2" is never mistaken for the second one.
        for candidates in (
            [option for option in options if option == text],
            [option for option in options if option.strip() == answer],
            [option for option in options if option.strip().casefold() == answer.casefold()],
            [option for number, option in enumerate(options, 1) if str(number) == answer],
            [
                option
                for option in options
                if option.casefold() in ("yes", "no") and option[0].casefold() == answer.casefold()
            ],
        ):
            if len(set(candidates)) == 1:
                return candidates[0]
    raise RepldError(f"{text[:80]!r} is not an answer to this question. Answer {valid_answers(kind, options)}.")


def valid_answers(kind: str, options: Sequence[str]) -> str:
    if kind == "choose":
        return "one of: " + ", ".join(f"{number}) {option}" for number, option in enumerate(options, 1))
    return "yes or no" if kind == "confirm" else "with any text"
