"""Decides when the prompt asks a question in place of taking code, so that neither is mistaken for the other."""

from __future__ import annotations

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from repld_kernel import known_secrets
from repld_kernel.answers import parse_answer, valid_answers
from repld_kernel.client import Client
from repld_kernel.errors import RepldError
from repld_kernel.protocol.requests import AnswerGate
from repld_kernel.protocol.views import GateView

_PAUSE_SECONDS = 1.0


@dataclass(eq=False)
class Question:
    title: str
    accepts: str
    check: Callable[[str], object]
    """Raises `RepldError` for a wrong answer. It does not wait, so the question keeps the prompt for a second try."""
    answer: Callable[[str], Awaitable[None]]
    expires: float | None = None
    is_own: bool = False
    """It comes from a cell that was typed at this prompt."""
    secret: bool = False
    expected: bool = False
    """The person is waiting for it, so it needs no pause in their typing."""
    put_aside: bool = False
    submitted: bool = False
    closed: bool = False
    """It keeps the prompt while an answer is half typed, or the rest of that would be run as code."""

    async def send(self, text: str) -> None:
        try:
            await self.answer(text)
        except RepldError:  # it can be tried again with Ctrl-G, unless it has closed
            self.submitted, self.put_aside = False, True
            raise


def question_of(gate: GateView, client: Client, *, is_own: bool) -> Question:
    async def answer(text: str) -> None:
        if secret:
            known_secrets.remember(text)  # for the history's sake
        await client.request(AnswerGate(gate_id=gate["gate_id"], answer=text))

    kind, options = gate["kind"], gate["options"]
    accepts = valid_answers(kind, options).removeprefix("with ").removeprefix("one of: ")
    check = partial(parse_answer, kind, options)
    secret = gate.get("secret", False)
    accepts = "a secret" if secret else accepts
    return Question(gate["prompt"], accepts, check, answer, gate["expires"], is_own, secret, expected=is_own)


class Questions:
    def __init__(self) -> None:
        self.pending: dict[str, Question] = {}
        self.current: Question | None = None
        self._typed_at = -_PAUSE_SECONDS

    def waiting(self) -> list[Question]:
        return [question for question in self.pending.values() if not question.submitted]

    def note_key(self) -> None:
        self._typed_at = time.monotonic()

    def withdraw(self, key: str) -> None:
        if question := self.pending.pop(key, None):
            question.closed = True

    def ask_if_free(self, *, code_is_empty: bool, answer_is_empty: bool = True) -> None:
        """A question takes the prompt only when no code is on it, and the person is not in the middle of typing."""
        if self.current and self.current.closed and answer_is_empty:
            self.current = None
        if self.current is None and code_is_empty:
            paused = time.monotonic() - self._typed_at >= _PAUSE_SECONDS
            due = (each for each in self.waiting() if not each.put_aside and (paused or each.expected))
            self.current = min(due, key=lambda each: not each.expected, default=None)

    def switch(self) -> None:
        """Go to the next question, and after the last back to code."""
        waiting = self.waiting()
        following = waiting[waiting.index(self.current) + 1 :] if self.current in waiting else waiting
        if self.current is not None:
            self.current.put_aside = True
        self.current = next(iter(following), None)

    def put_all_aside(self) -> None:
        self.current = None
        for question in self.pending.values():
            question.put_aside = True

    def submit(self, text: str) -> Question:
        """Take the current question, if `text` answers it."""
        question = self.current
        assert question is not None
        if question.closed:
            raise RepldError("That question had closed, so your answer was dropped.")
        question.check(text)
        self.current, question.submitted = None, True
        # Keys typed ahead must not fall into the next question.
        for other in self.pending.values():
            other.expected = False
        return question
