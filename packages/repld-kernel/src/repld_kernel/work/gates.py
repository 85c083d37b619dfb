"""Questions that only a human may answer."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Coroutine, Generator, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Generic, NoReturn, Protocol, TypeVar

from repld_kernel import clock, known_secrets, limits, processes
from repld_kernel.answers import how_to_answer, parse_answer, why_not_open
from repld_kernel.control.events import Events
from repld_kernel.control.server import Peer, Server
from repld_kernel.control.thread import Control, Timer
from repld_kernel.errors import RepldError
from repld_kernel.execution.runner import Runner
from repld_kernel.output.router import Output
from repld_kernel.paths import KernelPaths
from repld_kernel.protection import protected
from repld_kernel.protocol.views import GateKind, GateState, GateView
from repld_kernel.records.journal import Journal
from repld_kernel.records.preview import one_line, shorten
from repld_kernel.tasks.task import Task, current_task

T = TypeVar("T")


class GateSurface(Protocol):
    """What `tab=` needs: somewhere besides the terminal that can show a gate."""

    def offer_gate(self, gate: Gate) -> bool:
        """Start showing `gate` and return True, or return False if it cannot. Called with the lock held."""


@dataclass(eq=False)
class Gate:
    id: str
    kind: GateKind
    prompt: str
    options: list[str]
    default: Any
    expires: float | None
    task: Task | None
    command: str
    secret: bool
    """Its answer and its default are shown to nobody."""
    state: GateState = "open"
    answer: Any = None
    surface: str | None = None
    future: Future[Any] = field(default_factory=Future)
    """Done once the gate has closed, however it closed."""
    timer: Timer | None = None
    on_pill: bool = False
    command_sent: bool = False

    def view(self) -> GateView:
        return GateView(
            gate_id=self.id,
            kind=self.kind,
            prompt=self.prompt,
            options=known_secrets.mask_within(self.options),
            default=None if self.secret else known_secrets.mask_within(self.default),
            expires=self.expires,
            task_id=self.task.id if self.task else None,
            command=self.command,
            state=self.state,
            answer=None if self.secret else known_secrets.mask_within(self.answer),
            surface=self.surface,
            secret=self.secret,
        )


class Question(Coroutine[Any, Any, T], Generic[T]):
    """The coroutine of a gate. Used as though it were the answer, it raises, so no branch is taken by mistake."""

    def __init__(self, kind: str, coroutine: Coroutine[Any, Any, T]) -> None:
        self._kind = kind
        self._coroutine = coroutine
        self.__qualname__ = kind  # `defer` labels a task with this

    def __await__(self) -> Generator[Any, None, T]:
        return self._coroutine.__await__()

    def send(self, value: Any, /) -> Any:
        return self._coroutine.send(value)

    def throw(self, *exception: Any) -> Any:
        return self._coroutine.throw(*exception)

    def close(self) -> None:
        self._coroutine.close()

    def _refuse(self, *_: object) -> NoReturn:
        self._coroutine.close()
        raise TypeError(f"{self._kind}() has asked nobody yet. Write `await {self._kind}(...)`.")

    def __eq__(self, other: object) -> bool:
        return self is other if isinstance(other, Question) else self._refuse()

    def __repr__(self) -> str:
        return f"<{self._kind}() that has asked nobody yet; it needs `await`>"

    __hash__ = object.__hash__
    __bool__ = __str__ = __format__ = __contains__ = _refuse


@protected
class Gates:
    def __init__(
        self,
        control: Control,
        server: Server,
        journal: Journal,
        events: Events,
        output: Output,
        runner: Runner,
        paths: KernelPaths,
        cli: str,
    ) -> None:
        self._control = control
        self._server = server
        self._journal = journal
        self._events = events
        self._output = output
        self._runner = runner
        self._paths = paths
        self._cli = cli
        self.pending: dict[str, Gate] = {}
        self.lock = control.lock
        """A surface holds it while it changes which gates it shows."""

    def views(self) -> list[GateView]:
        return [gate.view() for gate in self.pending.values()]

    def question(self, kind: GateKind, open_gate: Callable[[], Gate]) -> Question[Any]:
        """The gate opens only once the question is awaited."""

        async def wait() -> Any:
            gate = open_gate()
            try:
                return await asyncio.wrap_future(gate.future)
            finally:
                self._withdraw(gate)

        wait.__qualname__ = kind  # for Python's warning that it was never awaited
        return Question(kind, wait())

    def ask_blocking(self, prompt: str, *, secret: bool = False) -> str:
        return str(self._runner.wait_for(self.open("ask", prompt, (), None, None, None, secret=secret).future))

    def open(
        self,
        kind: GateKind,
        prompt: str,
        options: Sequence[str],
        tab: GateSurface | None,
        default: Any,
        timeout: float | None,
        *,
        secret: bool = False,
    ) -> Gate:
        if len(prompt) + sum(map(len, options)) > limits.NOTIFY_CHARS:
            raise ValueError(f"The question is over the limit of {limits.NOTIFY_CHARS:,} characters.")
        # A bare carriage return would hide the words before it from the person who decides.
        prompt = known_secrets.mask(prompt).replace("\r\n", "\n").replace("\r", "\n")
        expires = None if timeout is None else clock.now() + timeout
        task = current_task.get()
        with self.lock:
            if len(self.pending) >= limits.OPEN_GATES:
                raise RuntimeError(f"{limits.OPEN_GATES:,} questions are open, which is the limit. Ask fewer at once.")
            if secret and default:
                known_secrets.remember(default)
            while (gate_id := "g" + os.urandom(3).hex()) in self.pending:
                pass
            gate = Gate(
                gate_id,
                kind,
                prompt,
                list(options),
                default,
                expires,
                task,
                f"{self._cli} gate answer {gate_id}",
                secret,
            )
            gate.on_pill = tab is not None and kind != "ask" and tab.offer_gate(gate)
            self.pending[gate.id] = gate
            self._output.flush()  # what was printed before the question may be what it is about
            self._journal.append("gate", gate=gate.view())
            if timeout is not None:
                gate.timer = self._control.call_later(timeout, lambda: self._close(gate, "expired"))
            gate.future.add_done_callback(lambda _: self._withdraw(gate))
            self.announce(gate)
        return gate

    def announce(self, gate: Gate) -> None:
        """Tell the agent, with the command if no pane or pill shows the gate. Call it again when a pill goes."""
        if gate.state != "open" or gate.command_sent:
            return
        if gate.on_pill:
            how = "They can answer on the pinned browser tab."
        elif self._has_pane():
            how = "They can answer in their repld pane."
        else:
            gate.command_sent = True
            how = (
                "No pane is open, so pass this on to your human; do not run it yourself. In any terminal:\n"
                + how_to_answer(gate.view())
            )
        meta = {"gate_id": gate.id} | ({"task_id": gate.task.id} if gate.task else {})
        prompt = shorten(gate.prompt, limits.PUSH_CHARS, "`repld gate` has it all")
        self._events.emit("awaiting_human", f"Waiting for your human: {prompt}\n{how}", meta)

    def answer_from(self, peer: Peer, gate_id: str, text: str) -> Gate:
        if peer.role not in ("pane", "command"):
            raise RepldError("Only a human answers a gate: in the pane, on a pinned tab or with `repld gate answer`.")
        if any(process.pid == peer.pid for process in processes.kin(os.getpid())):
            raise RepldError("A gate cannot be answered by the kernel or by a process that it started.")
        return self.answer(gate_id, text, "pane" if peer.role == "pane" else "command")

    def answer(self, gate_id: str, text: str, surface: str) -> Gate:
        """The first valid answer wins. Needs the lock."""
        gate = self.pending.get(gate_id)
        if gate is None:
            raise RepldError(why_not_open(gate_id, [self._paths]))
        gate.answer, gate.surface = parse_answer(gate.kind, gate.options, text, gate.default), surface
        if gate.secret:
            known_secrets.remember(gate.answer)
            self._output.flush()  # which ends the use of a buffer that a crash would copy out unmasked
        self._close(gate, "answered")
        return gate

    def blocking(self, task: Task) -> Gate | None:
        return next((gate for gate in self.pending.values() if gate.task is task), None)

    def _has_pane(self) -> bool:
        return any(peer.role == "pane" for peer in self._server.peers)

    def _withdraw(self, gate: Gate) -> None:
        with self.lock:
            self._close(gate, "withdrawn")

    def _close(self, gate: Gate, state: GateState) -> None:
        if gate.state != "open":
            return
        gate.state = state
        self._control.cancel(gate.timer)
        del self.pending[gate.id]
        self._journal.append("gate", gate=gate.view())
        self._events.retract(lambda event: event["meta"].get("gate_id") == gate.id)
        with suppress(InvalidStateError):  # its waiter was cancelled at this very moment
            if state == "answered":
                gate.future.set_result(gate.answer)
            elif state == "withdrawn":
                gate.future.cancel()
            elif gate.default is not None:
                gate.future.set_result(gate.default)
            else:
                gate.future.set_exception(TimeoutError(f"Nobody answered in time: {one_line(gate.prompt, 200)}"))

    def on_leave(self, peer: Peer) -> None:
        if peer.role == "pane" and not self._has_pane():
            for gate in self.pending.values():
                if not gate.on_pill:
                    self.announce(gate)
