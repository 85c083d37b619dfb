"""The handle through which features, and the `repld` module, use the kernel."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from contextvars import Context
from dataclasses import dataclass
from types import FrameType
from typing import Any, ClassVar, NamedTuple, TypeVar

from repld_kernel.control.events import Events
from repld_kernel.control.server import Call, Peer, Server
from repld_kernel.control.thread import Control
from repld_kernel.execution.asyncio_tasks import AsyncioTasks
from repld_kernel.execution.cancelling import Cancelling
from repld_kernel.execution.runner import Runner
from repld_kernel.execution.scheduler import Scheduler
from repld_kernel.execution.whereabouts import Whereabouts
from repld_kernel.failures.latest import Failures
from repld_kernel.paths import KernelPaths
from repld_kernel.protection import await_user, call_user, protected
from repld_kernel.protocol.requests import StartTask
from repld_kernel.protocol.views import Event, TaskKind, TaskView
from repld_kernel.protocol.wire import Request
from repld_kernel.records import files
from repld_kernel.serving.replies import Replies
from repld_kernel.serving.shutdown import Shutdown
from repld_kernel.settings import Settings
from repld_kernel.tasks.register import Tasks
from repld_kernel.tasks.task import Task, current_task
from repld_kernel.work.deferred import Deferred
from repld_kernel.work.display import Display
from repld_kernel.work.gates import Gates
from repld_kernel.work.hooks import Hooks
from repld_kernel.work.namespace import Namespace
from repld_kernel.work.notify import Notifier
from repld_kernel.work.pausing import Pausing
from repld_kernel.work.tickers import Tickers

R = TypeVar("R", bound=Request[Any])
S = TypeVar("S", bound=StartTask)
T = TypeVar("T")


class Job(NamedTuple):
    """What a request wants run as a task."""

    kind: TaskKind
    label: str
    code: str
    """The call as a person reads it in the log."""
    body: Callable[[Task], Any]
    """A coroutine function runs as an awaiting cell would, and any other as a blocking one."""
    may_move: Callable[[], bool] = lambda: False
    """Whether it may run elsewhere if a task holds the main thread. It is asked on a thread, without the lock."""


@protected
@dataclass(frozen=True, repr=False, eq=False)
class Kernel:
    """Any thread may use it, and none needs to hold a lock."""

    active: ClassVar[Kernel | None] = None
    """The kernel of this process. A forked child has none."""

    project: str
    paths: KernelPaths
    settings: Settings
    hooks: Hooks
    namespace: Namespace
    display: Display
    notifier: Notifier
    deferred: Deferred
    tickers: Tickers
    gates: Gates
    failures: Failures
    pausing: Pausing
    _control: Control
    _server: Server
    _events: Events
    _tasks: Tasks
    _scheduler: Scheduler
    _runner: Runner
    _asyncio_tasks: AsyncioTasks
    _cancelling: Cancelling
    _whereabouts: Whereabouts
    _replies: Replies
    _shutdown: Shutdown

    @property
    def forked(self) -> bool:
        return self._control.forked

    @property
    def stopping(self) -> bool:
        return self._tasks.stopping

    def emit(
        self,
        kind: str,
        content: str,
        meta: Mapping[str, str] | None = None,
        *,
        to: Peer | None = None,
        quiet: bool = False,
    ) -> None:
        """Send an event of a kind that `protocol.events` declares. A `quiet` one waits for the next reply."""
        self._control.hand_over(lambda: self._events.emit(kind, content, meta, to=to, quiet=quiet))

    def retract(self, outdated: Callable[[Event], bool]) -> None:
        """Keep events that no longer hold from being shown to an agent."""
        self._control.hand_over(lambda: self._events.retract(outdated))

    def report_bug(self, details: str) -> None:
        self._control.hand_over(lambda: self._events.report_bug(details))

    def report_failure(self, what: str, error: BaseException) -> None:
        """Send `bg_task_error` for an exception of the user's that no task has caught."""
        self._asyncio_tasks.report(what, error, current_task.get())

    def repeat(self, seconds: float, chore: Callable[[], object]) -> None:
        """The chore runs on the control thread, so it has to be quick and to run none of the user's code."""
        with self._control.lock:
            self._control.repeat(seconds, chore)

    def on_task_change(self, listener: Callable[[Task], object]) -> None:
        """Hear of each task as it is opened and as it finishes. The listener is bound as a chore is."""
        self._tasks.on_change.append(listener)

    def stacks(self) -> dict[Task, list[FrameType]]:
        """Each unfinished task's frames, innermost first."""
        with self._control.lock:
            return {task: self._whereabouts.stack(task) for task in self._tasks.running.values()}

    def stoppable(self, task: Task | None, ask_to_exit: Callable[[], None]) -> AbstractContextManager[None]:
        """Within this block, a first cancel of `task` or a stop of the kernel calls `ask_to_exit`."""
        return self._cancelling.stoppable(task, ask_to_exit)

    def stop(self, how: str) -> None:
        """End the kernel in good order. `how` completes "The kernel was …" in the report."""
        files.note_stop(self.paths, how)
        self._control.hand_over(self._shutdown.begin)

    def stop_if_unused(self, how: str) -> None:
        """End the kernel, unless a client is attached or work that will give a result is running."""
        with self._control.lock:
            if not self._server.peers and all(task.endless for task in self._tasks.running.values()):
                self.stop(how)

    def serve(self, request: type[R], handler: Callable[[R], object]) -> None:
        """Answer a request with what `handler` returns or raises, on a thread of its own."""
        self._server.route(request, lambda asked, call: self._replies.from_thread(call, lambda: handler(asked)))

    def serve_as_task(self, request: type[S], plan: Callable[[S], Job]) -> None:
        """Answer a request by running a task. `plan` is bound as a chore is."""

        def handler(asked: S, call: Call[TaskView]) -> None:
            job = plan(asked)
            self._replies.run_task(
                asked,
                call,
                lambda: self._tasks.open(
                    job.kind, job.label, call.peer, task_id=asked.task_id, code=job.code, announces=False
                ),
                lambda task: self._start(task, job),
            )

        self._server.route(request, handler)

    def call_and_await(self, function: Callable[[], Any]) -> Any:
        """From blocking code: call `function`, and if it hands back an awaitable, have the loop run that."""
        return self._runner.call_and_await(function)

    async def off_loop(self, task: Task, work: Callable[[], T]) -> T:
        """From async code: run `work` where a blocking cell would run."""
        return await self._runner.off_loop(task, work)

    def _start(self, task: Task, job: Job) -> None:
        def begin() -> Any:
            for hook in self.hooks.before_code:
                call_user(hook, task)
            return call_user(job.body, task)

        def run() -> None:
            if inspect.iscoroutinefunction(job.body):
                self._runner.run_async(task, lambda: await_user(begin()), Context())
            else:
                self._runner.run_blocking(task, begin, Context())

        self._scheduler.submit(task, run, job.may_move)
