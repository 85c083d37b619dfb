"""What the kernel does for each core request. Handlers run on the control thread, with the lock."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, get_args

from repld_kernel import limits
from repld_kernel.errors import RepldError
from repld_kernel.protocol import requests, wire
from repld_kernel.protocol.views import GateView, Role, Status, TaskSummary, TaskView, Variables
from repld_kernel.runtime.server import Call, Peer
from repld_kernel.runtime.task import Task

if TYPE_CHECKING:
    from repld_kernel.runtime.kernel import Kernel


class Operations:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._tasks = kernel.tasks
        routes: dict[type[Any], Callable[[Any, Call[Any]], object]] = {
            requests.Hello: self._hello,
            requests.Exec: self._exec,
            requests.GetTask: self._get_task,
            requests.Cancel: self._cancel,
            requests.Announce: self._announce,
            requests.ListTasks: self._list_tasks,
            requests.Seen: self._seen,
            requests.Follow: self._follow,
            requests.GetStatus: self._status,
            requests.ListVariables: self._list_variables,
            requests.ListGates: self._list_gates,
            requests.AnswerGate: self._answer_gate,
            requests.Ping: lambda request, call: call.reply(None),
            requests.Stop: lambda request, call: kernel.stop(),
        }
        for request, handler in routes.items():
            kernel.server.route(request, handler)
        kernel.server.on_leave.append(self._on_leave)

    def _hello(self, request: requests.Hello, call: Call[None]) -> None:
        if request.protocol != wire.VERSION or request.role not in get_args(Role) or call.peer.role:
            raise RepldError(f"Say hello once, with protocol {wire.VERSION} and a known role.")
        call.peer.role, call.peer.name = request.role, request.name[:40]
        self._kernel.events.join(call.peer, launched=request.launched)
        call.reply(None)

    def _exec(self, request: requests.Exec, call: Call[TaskView]) -> None:
        check_startable(self._kernel, request)
        task = self._kernel.cells.open(request.task_id, request.code, call.peer)
        reply_when_done(self._kernel, task, call, request.deadline)
        self._kernel.cells.start(task)

    def _get_task(self, request: requests.GetTask, call: Call[TaskView]) -> None:
        task = self._tasks.running.get(request.task_id)
        if task is None:
            call.reply(self._tasks.view_by_id(request.task_id))
        else:
            _check_deadline(request.deadline)
            _when_done_or_due(self._kernel, task, request.deadline, lambda: call.reply(self._tasks.view(task)))

    def _cancel(self, request: requests.Cancel, call: Call[TaskView]) -> None:
        before = self._tasks.view_by_id(request.task_id)
        if task := self._tasks.find(request.task_id):
            self._kernel.cancelling.cancel(task)
        elif not before["done"]:
            raise RepldError("Ambient output is not a task, and cannot be cancelled.")
        call.reply(before)

    def _announce(self, request: requests.Announce, call: Call[None]) -> None:
        task = self._tasks.finished.get(request.task_id)
        if task is not None and not task.announces:
            task.announces = True
            self._tasks.announce(task)
        call.reply(None)

    def _list_tasks(self, request: requests.ListTasks, call: Call[list[TaskSummary]]) -> None:
        call.reply([task.summary() for task in self._tasks.latest(request.finished)])

    def _seen(self, request: requests.Seen, call: Call[None]) -> None:
        self._kernel.events.mark_seen(call.peer, (seq for seq in request.seqs if isinstance(seq, int)))
        call.reply(None)

    def _follow(self, request: requests.Follow, call: Call[int]) -> None:
        call.peer.follows = True
        call.reply(self._kernel.journal.seq)

    def _status(self, request: requests.GetStatus, call: Call[Status]) -> None:
        kernel = self._kernel
        call.reply(
            {
                **kernel.info,
                "cells": kernel.cells.count,
                "running": [task.summary() for task in self._tasks.running.values()],
                "clients": [peer.name for peer in kernel.server.peers if peer.role and peer is not call.peer],
                "gates": [gate.view() for gate in kernel.gates.pending.values()],
                "ambient_path": kernel.output.ambient.path,
                "threads": threading.active_count(),
            }
        )

    def _list_variables(self, request: requests.ListVariables, call: Call[Variables]) -> None:
        limit = min(max(request.limit, 1), 10_000)
        reply_from_thread(self._kernel, call, lambda: self._kernel.namespace.summarise(limit))

    def _list_gates(self, request: requests.ListGates, call: Call[list[GateView]]) -> None:
        call.reply([gate.view() for gate in self._kernel.gates.pending.values()])

    def _answer_gate(self, request: requests.AnswerGate, call: Call[GateView]) -> None:
        call.reply(self._kernel.gates.answer_from(call.peer, request.gate_id, request.answer).view())

    def _on_leave(self, peer: Peer) -> None:
        for task in self._tasks.running.values():
            if task.client is peer:
                task.announces = True


def check_startable(kernel: Kernel, request: requests.StartTask) -> None:
    """Call this before opening the task of a `StartTask` request."""
    if kernel.stopping:
        raise RepldError("The kernel is stopping, so this call was not run. Try again.")
    _check_deadline(request.deadline)
    kernel.repair_home()


def reply_when_done(kernel: Kernel, task: Task, call: Call[TaskView], deadline: float) -> None:
    """Answer a `StartTask` request. If the reply cannot carry the result, an event will."""

    def reply() -> None:
        delivered = call.reply(kernel.tasks.view(task))
        if not task.done:
            # A person's client waits for the end by itself.
            task.announces = task.announces or call.peer.role == "agent"
        elif not delivered and not task.announces:
            task.announces = True
            kernel.tasks.announce(task)

    task.announces = False
    _when_done_or_due(kernel, task, deadline, reply)


def reply_from_thread(kernel: Kernel, call: Call[Any], work: Callable[[], object]) -> None:
    """Serve a request whose `work` may run user code, which the control thread must not."""

    def serve() -> None:
        try:
            result = work()
        except Exception as error:
            reason = str(error) if isinstance(error, RepldError) else repr(error)
            with kernel.lock:
                call.refuse(reason)
        else:
            with kernel.lock:
                call.reply(result)

    kernel.scheduler.spawn(serve)


def _check_deadline(deadline: float) -> None:
    if math.isnan(deadline) or deadline > time.monotonic() + limits.WAIT_SECONDS:
        raise RepldError(f"One request can wait {limits.WAIT_SECONDS} s at most.")


def _when_done_or_due(kernel: Kernel, task: Task, deadline: float, callback: Callable[[], object]) -> None:
    def on_done() -> None:
        kernel.control.cancel(timer)
        callback()

    def on_due() -> None:
        task.on_done.remove(on_done)
        callback()

    timer = kernel.control.call_at(deadline, on_due)
    task.on_done.append(on_done)
