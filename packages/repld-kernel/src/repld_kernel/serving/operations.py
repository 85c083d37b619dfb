"""What the kernel does for each core request. Handlers run on the control thread, with the lock."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, get_args

from repld_kernel.control.events import Events
from repld_kernel.control.server import Call, Server
from repld_kernel.errors import RepldError
from repld_kernel.execution.cancelling import Cancelling
from repld_kernel.internals.interpreter import frames_by_thread
from repld_kernel.protocol import requests, wire
from repld_kernel.protocol.views import GateView, KernelInfo, Role, Status, TaskSummary, TaskView
from repld_kernel.records.journal import Journal
from repld_kernel.serving.replies import Replies
from repld_kernel.serving.views import TaskViews
from repld_kernel.tasks.register import Tasks
from repld_kernel.work.cells.running import Cells
from repld_kernel.work.cells.scopes import Scopes
from repld_kernel.work.gates import Gates

Routes = dict[type[Any], Callable[[Any, Call[Any]], object]]


def client_routes(events: Events, journal: Journal, tasks: Tasks) -> Routes:
    def hello(request: requests.Hello, call: Call[None]) -> None:
        if request.protocol != wire.VERSION or request.role not in get_args(Role) or call.peer.role:
            raise RepldError(f"Say hello once, with protocol {wire.VERSION} and a known role.")
        call.peer.role, call.peer.name = request.role, request.name[:40]
        events.join(call.peer, launched=request.launched)
        call.reply(None)

    def seen(request: requests.Seen, call: Call[None]) -> None:
        events.mark_seen(call.peer, (seq for seq in request.seqs if isinstance(seq, int)))
        tasks.mark_received(request.task_id)
        call.reply(None)

    def follow(request: requests.Follow, call: Call[int]) -> None:
        call.peer.follows = True
        call.reply(journal.seq)

    return {
        requests.Hello: hello,
        requests.Seen: seen,
        requests.Follow: follow,
        requests.Ping: lambda request, call: call.reply(None),
    }


def task_routes(
    tasks: Tasks, cells: Cells, scopes: Scopes, cancelling: Cancelling, views: TaskViews, replies: Replies
) -> Routes:
    def run_cell(request: requests.Exec, call: Call[TaskView]) -> None:
        scope = scopes.find(request.at) if request.at else None
        replies.run_task(
            request,
            call,
            lambda: cells.open(request.task_id, request.code, call.peer, request.at),
            functools.partial(cells.start, now=request.now, scope=scope),
        )

    def get_task(request: requests.GetTask, call: Call[TaskView]) -> None:
        if task := tasks.running.get(request.task_id):
            replies.await_task(task, call, request.deadline)
        else:
            call.reply(views.by_id(request.task_id))

    def cancel(request: requests.Cancel, call: Call[TaskView]) -> None:
        before = views.by_id(request.task_id)
        if task := tasks.find(request.task_id):
            cancelling.cancel(task)
        elif not before["done"]:
            raise RepldError("Ambient output is not a task, and cannot be cancelled.")
        call.reply(before)

    def announce(request: requests.Announce, call: Call[None]) -> None:
        if task := tasks.finished.get(request.task_id):
            tasks.announce(task)
        call.reply(None)

    def list_tasks(request: requests.ListTasks, call: Call[list[TaskSummary]]) -> None:
        call.reply([task.summary() for task in tasks.latest(request.finished)])

    return {
        requests.Exec: run_cell,
        requests.GetTask: get_task,
        requests.Cancel: cancel,
        requests.Announce: announce,
        requests.ListTasks: list_tasks,
        requests.ListWhereabouts: lambda request, call: call.reply(views.whereabouts()),
    }


def gate_routes(gates: Gates) -> Routes:
    def answer(request: requests.AnswerGate, call: Call[GateView]) -> None:
        call.reply(gates.answer_from(call.peer, request.gate_id, request.answer).view())

    def list_gates(request: requests.ListGates, call: Call[list[GateView]]) -> None:
        call.reply(gates.views())

    return {requests.ListGates: list_gates, requests.AnswerGate: answer}


def status_routes(info: KernelInfo, server: Server, tasks: Tasks, cells: Cells, gates: Gates, ambient: str) -> Routes:
    def status(request: requests.GetStatus, call: Call[Status]) -> None:
        call.reply(
            {
                **info,
                "cells": cells.count,
                "running": [task.summary() for task in tasks.running.values()],
                "clients": [peer.name for peer in server.peers if peer.role and peer is not call.peer],
                "gates": gates.views(),
                "ambient_path": ambient,
                "operations": server.operations,
                "threads": len(frames_by_thread()),
            }
        )

    return {requests.GetStatus: status}
