"""What a client reports when the kernel cannot speak for itself, and after a cancel."""

from __future__ import annotations

import os
import time

from repld_kernel import processes
from repld_kernel.paths import KernelPaths
from repld_kernel.protocol.views import AMBIENT, CancelView, Role, TaskSummary, TaskView
from repld_kernel.records.history import History, view_of

_RESTARTS = {"agent": "use `restart`", "dashboard": "press Restart"}


def how_to_restart(role: Role) -> str:
    """Each kind of client has its own way."""
    return _RESTARTS.get(role, "run `repld restart`")


def frozen(pid: int, role: Role) -> str:
    """Why the kernel is silent, as far as the state of its process shows."""
    states = processes.states(pid)
    way_out = f"Wait for it, or {how_to_restart(role)}, which loses what has not been saved."
    if "T" in states:
        return f"The kernel is not answering: it has been suspended. `kill -CONT {pid}` resumes it."
    if states & {"R", "D"}:
        return f"The kernel is not answering: it is busy in a call that holds the interpreter. {way_out}"
    return f"The kernel is not answering, and uses no CPU: it is deadlocked, or waits inside C code. {way_out}"


def frozen_view(paths: KernelPaths, pid: int, task_id: str, client: str, role: Role) -> TaskView:
    """What the files say of a task while the kernel cannot."""
    recorded = History(paths).task(task_id)
    if recorded and recorded["done"]:
        return view_of(recorded)
    task = recorded or TaskSummary(
        task_id=task_id,
        kind="cell",
        label="",
        state="running" if task_id == AMBIENT else "queued",
        done=False,
        cell=None,
        client=client,
        started=time.time(),
        seconds=0,
        spill_path=None,
        size=0,
        dropped=0,
        marks=[],
        images=[],
        error=None,
    )
    if recorded:
        task["seconds"] = round(time.time() - task["started"], 3)
    if os.path.exists(spill := paths.spill(pid, task_id)):
        task["spill_path"], task["size"] = spill, os.path.getsize(spill)
    return {**view_of(task), "where": frozen(pid, role)}


def after_cancel(task: TaskView, role: Role) -> CancelView:
    cancelled = task["stopped"] and (task["state"] == "cancelled" or task["interrupted"])
    return CancelView(
        task_id=task["task_id"], cancelled=cancelled, done=task["done"], message=_cancel_message(task, role)
    )


def _cancel_message(task: TaskView, role: Role) -> str:
    leftovers = ", ".join(task["leftovers"])
    if not task["done"] and task["waits_for"]:
        return f"It is paused, and will stop as soon as it goes on ({task['where']})."
    if not task["done"]:
        return (
            f"It has not stopped yet ({task['where']}): it is cleaning up, has caught the cancel, or waits in a call "
            f"that has to return first. Cancel again, or {how_to_restart(role)} to replace the kernel."
        )
    if task["state"] != "cancelled" and not task["interrupted"]:
        return f"It was not stopped; it ended by itself ({task['state']})."
    if not task["stopped"]:
        return f"Part of it still runs: {leftovers}. End its pool, or wait for it."
    stopped = "Stopped." if task["state"] == "cancelled" else "It caught the cancel, and then ran to its end."
    return f"{stopped} Still running from it: {leftovers}." if leftovers else stopped
