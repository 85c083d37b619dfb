"""Talks to one project's kernel, and answers in time even when the kernel cannot."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar, cast

from repld_kernel import limits, processes
from repld_kernel.client import launch_record
from repld_kernel.client.outcomes import after_cancel, frozen, frozen_view, how_to_restart
from repld_kernel.client.transport import BlockingConnection, Connection, Message, Reply, connect
from repld_kernel.errors import KernelBusy, KernelGone, NoKernel, RepldError
from repld_kernel.paths import KernelPaths
from repld_kernel.protocol import requests, wire
from repld_kernel.protocol.events import kernel_event
from repld_kernel.protocol.views import (
    FOREGROUND_KINDS,
    CancelView,
    Ending,
    Event,
    KernelInfo,
    OutputGrew,
    Record,
    Role,
    TaskSummary,
    TaskView,
)
from repld_kernel.records import files
from repld_kernel.records.history import History

if TYPE_CHECKING:
    from repld_kernel.client.launcher import Successor

T = TypeVar("T")

# A C call that holds the GIL keeps the kernel from replying, so it is nudged this often while a reply is overdue.
_NUDGE_SECONDS = 0.02
# During a long wait nothing is overdue yet, so we ping, and nudge when a ping goes unanswered.
_FIRST_PING_SECONDS = 0.1
_LAST_PING_SECONDS = 2.0
_TASK_PATIENCE = 0.4
_PATIENCE = 3.0
_CANCEL_SECONDS = 1.0


class Client:
    """Set the `on_*` attributes to receive what the kernel pushes.

    By default each call blocks, and is run with `run_blocking`. On asyncio, pass `AsyncioConnection`.
    """

    def __init__(
        self,
        project: str,
        role: Role,
        *,
        name: str = "",
        kernel: str = "",
        python: str | None = None,
        connection: type[Connection] = BlockingConnection,
    ) -> None:
        self.project = project
        self.paths = KernelPaths.of(project, kernel)
        self.history = History(self.paths)
        self.name = name or role
        self.info: KernelInfo | None = None
        self.on_event: Callable[[Event], None] = lambda event: None
        self.on_retract: Callable[[list[int]], None] = lambda seqs: None
        """Called with the numbers of events that no longer hold, such as a closed gate's question."""
        self.on_record: Callable[[Record], None] = lambda record: None
        self.on_output: Callable[[OutputGrew], None] = lambda output: None
        self.on_lost: Callable[[int], None] = lambda pid: None
        """Called with the kernel's pid when it hangs up; `ending_of` then says why."""
        self._role = role
        self._python = python
        self._connection_type = connection
        self._offload = connection.offload
        self._connection: Connection | None = None
        self._checked_pid = 0

    @property
    def connected(self) -> bool:
        return self._connection is not None and not self._connection.closed

    def attach(self, *, launched: bool = False) -> bool:
        """Connect if a kernel is running. Never starts one."""
        if self.connected:
            return True
        socket = connect(self.paths)
        if socket is None:
            return False
        info = files.read_info(self.paths)
        if info is None or info["protocol"] != wire.VERSION:
            socket.close()
            raise _other_protocol(info["protocol"] if info else 0, self._role)
        self.info = info
        self._connection = self._connection_type(socket, info["pid"], self._pushed, lambda pid: self.on_lost(pid))
        self.tell(requests.Hello(protocol=wire.VERSION, role=self._role, name=self.name, launched=launched))
        return True

    async def start(self) -> bool:
        """Connect, starting the kernel if there is none. True if this call started it."""
        launched = False
        if not self.attach():
            from repld_kernel.client import launcher  # late, here and below: most commands find the kernel running

            launched = await self._offload(lambda: launcher.start(self.paths, self.project, self._python))
        await self._join(launched)
        return launched

    async def stop(self) -> Ending | None:
        """End the kernel, by force if need be. None if there was none."""
        from repld_kernel.client import launcher

        ending = await self._offload(lambda: launcher.stop(self.paths))
        while self.connected and ending and self._attached().pid == ending["pid"]:
            await self.idle(_NUDGE_SECONDS)  # for its last pushes, and the hang-up
        return ending

    async def restart(self, successor: Successor | None = None) -> Ending | None:
        """Replace the kernel, and give the old one's ending."""
        successor = successor or await self.boot_successor()
        try:
            ending = await self.stop()
            if await self._offload(successor.take_over):
                await self._join(launched=True)
        finally:
            successor.dismiss()
        await self.start()
        return ending

    async def boot_successor(self, imports: Sequence[str] = ()) -> Successor:
        """Give it to `restart`, or dismiss it. A bad setting shows here, while the old kernel has its variables."""
        from repld_kernel.client import launcher

        return await self._offload(lambda: launcher.Successor(self.paths, self.project, self._python, imports))

    async def ending_of(self, pid: int) -> Ending:
        from repld_kernel.client import launcher

        return await self._offload(lambda: launcher.ending_of(self.paths, pid))

    async def record_ending(self) -> None:
        """Bring the journal up to date before reading it without a kernel."""
        from repld_kernel.client import launcher

        await self._offload(lambda: launcher.record_ending_if_dead(self.paths))

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()

    async def idle(self, seconds: float) -> None:
        """Receive pushes for a while, or until the kernel hangs up."""
        await self._attached().wait(Reply(), seconds)

    def tell(self, request: wire.Request[Any]) -> None:
        """Send a request without waiting, if connected."""
        if self._connection is not None and not self._connection.closed:
            self._connection.tell(request)

    async def request(self, request: wire.Request[T], *, wait: float = 0, patience: float = _PATIENCE) -> T:
        """Ask the running kernel. The reply is due after `wait`, and given up on `patience` later."""
        connection = self._attached()
        return cast(T, await self._result(connection, connection.ask(request), wait, patience))

    async def exec(
        self, code: str, timeout: float, task_id: str | None = None, *, now: bool = False, at: str = ""
    ) -> TaskView:
        if len(code) > limits.CODE_CHARS:
            raise RepldError(
                f"The code has {len(code):,} characters; the limit is {limits.CODE_CHARS:,}. Put it in a file."
            )
        return await self.run(
            requests.Exec(task_id=task_id or requests.new_task_id(), deadline=0, code=code, now=now, at=at), timeout
        )

    async def run(self, request: requests.StartTask, timeout: float) -> TaskView:
        """Start a task, once, and wait up to `timeout` for it. This sets the request's deadline."""
        await self.start()
        connection = self._attached()
        request.deadline = time.monotonic() + timeout
        reply = connection.ask(request)
        try:
            return cast(TaskView, await self._result(connection, reply, timeout, _TASK_PATIENCE))
        except KernelBusy:
            self._abandon(reply)
            return frozen_view(self.paths, connection.pid, request.task_id, self.name, self._role)
        except KernelGone as gone:
            try:
                return self.history.finished_task(request.task_id)
            except RepldError:
                # A task that is not in the journal may still have run, since a full disk drops records.
                fate = "was not run" if reply.undelivered else "may or may not have run"
                raise KernelGone(f"This call {fate}. {gone}") from None
        except BaseException:
            self._abandon(reply)
            raise

    async def get_task(self, task_id: str, wait: float = 0) -> TaskView:
        if self.attach():
            pid = self._attached().pid
            request = requests.GetTask(task_id=task_id, deadline=time.monotonic() + wait)
            try:
                return await self.request(request, wait=wait, patience=_TASK_PATIENCE)
            except KernelBusy:
                return frozen_view(self.paths, pid, task_id, self.name, self._role)
            except KernelGone:
                return self.history.finished_task(task_id)
        await self.record_ending()
        return self.history.finished_task(task_id)

    async def cancel(self, task_id: str) -> CancelView:
        """Stop a task. `cancelled` is true only once its code has ended."""
        try:
            before = await self._ask_to_cancel(task_id)
        except KernelBusy as busy:
            return CancelView(task_id=task_id, cancelled=False, done=False, message=str(busy))
        except (NoKernel, KernelGone):
            before = await self.get_task(task_id)
        if before["stopped"]:
            message = f"It had already ended ({before['state']})."
            return CancelView(task_id=task_id, cancelled=False, done=True, message=message)
        deadline = time.monotonic() + _CANCEL_SECONDS
        task = await self.get_task(task_id, _CANCEL_SECONDS)
        while task["leftovers"] and self.connected and time.monotonic() < deadline:
            await self.idle(_NUDGE_SECONDS)
            task = await self.get_task(task_id)
        return after_cancel(task, self._role)

    async def tasks(self, finished: int = 20) -> list[TaskSummary]:
        """The latest finished tasks and every unfinished one; from the journal if no kernel runs."""
        if self.attach():
            return await self.request(requests.ListTasks(finished=finished))
        await self.record_ending()
        return self.history.finished_tasks(finished)

    async def _ask_to_cancel(self, task_id: str) -> TaskView:
        connection = self._attached()
        reply = connection.ask(requests.Cancel(task_id=task_id))
        with suppress(KernelBusy):
            return cast(TaskView, await self._result(connection, reply, 0, _CANCEL_SECONDS / 2))
        # It may be waiting in a system call with the GIL. Only the task that is to stop may have that cut short.
        task = self.history.task(task_id)
        rough = task is not None and task["state"] == "running" and task["kind"] in FOREGROUND_KINDS
        return cast(TaskView, await self._result(connection, reply, 0, _CANCEL_SECONDS / 2, rough=rough))

    async def _join(self, launched: bool) -> None:
        if not self.attach(launched=launched):
            info = files.read_info(self.paths)
            cause = (await self.ending_of(info["pid"]))["event"]["content"] if info else "Try again."
            raise KernelGone(f"The kernel ended right after it started. {cause}")
        # Once for each kernel, unless it is refused.
        if self.info is not None and self._checked_pid != self.info["pid"]:
            if notice := launch_record.compare(self.paths, self.info, self._python):
                self.on_event(kernel_event("environment", notice, -(1 << 31) - self.info["pid"]))
            self._checked_pid = self.info["pid"]

    def _attached(self) -> Connection:
        if not self.attach() or self._connection is None:
            raise NoKernel(f"No kernel is running for {self.project}. `repld start` starts one.")
        return self._connection

    async def _result(
        self, connection: Connection, reply: Reply, wait: float, patience: float, *, rough: bool = False
    ) -> Any:
        """With `rough`, the nudges go to the kernel's main thread."""
        thread = None if rough or self.info is None else self.info.get("control_thread")
        due = time.monotonic() + wait
        ping: Reply | None = None
        pause = _FIRST_PING_SECONDS
        await connection.wait(reply, min(wait + 2 * _NUDGE_SECONDS, pause))
        while reply.message is None:
            now = time.monotonic()
            if connection.closed:
                raise KernelGone((await self.ending_of(connection.pid))["event"]["content"])
            if now > due + patience:
                raise KernelBusy(frozen(connection.pid, self._role))
            if now > due or (ping is not None and ping.message is None):
                processes.nudge(connection.pid, thread)
                await connection.wait(reply, _NUDGE_SECONDS)
            else:
                ping, pause = connection.ask(requests.Ping()), min(2 * pause, _LAST_PING_SECONDS)
                await connection.wait(reply, min(due - now + 2 * _NUDGE_SECONDS, pause))
        if "error" in reply.message:
            raise RepldError(reply.message["error"])
        return reply.message["result"]

    def _pushed(self, message: Message) -> None:
        if "event" in message:
            self.on_event(message["event"])
        elif "retract" in message:
            self.on_retract(message["retract"])
        elif "record" in message:
            self.on_record(message["record"])
        elif "output" in message:
            self.on_output(message["output"])

    def _abandon(self, reply: Reply) -> None:
        """Nobody will read this reply, so a result in it has to come as an event."""
        reply.wake = lambda: self._abandon(reply)
        task = (reply.message or {}).get("result")
        if task and task["done"]:
            self.tell(requests.Announce(task_id=task["task_id"]))


def _other_protocol(theirs: int, role: Role) -> RepldError:
    if theirs > wire.VERSION:
        who, way_out = "a newer", "Upgrade this repld, or start it again if you have"
    else:
        who, way_out = "an older", "It keeps running for the repld that started it"
    return RepldError(
        f"This project's kernel was started by {who} repld: it speaks protocol {theirs}, and this one {wire.VERSION}. "
        f"{way_out}. To replace it, {how_to_restart(role)}, which loses its variables."
    )
