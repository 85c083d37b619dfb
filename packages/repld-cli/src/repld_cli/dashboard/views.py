"""The kernel's replies, cut down to what the page shows and to what does not change by the moment."""

from __future__ import annotations

import os

from repld_cli.dashboard.changes import Content
from repld_cli.transcript.wording import answer_text, memory_text
from repld_kernel.answers import commands_for, valid_answers
from repld_kernel.client import live_kernels
from repld_kernel.paths import KernelPaths
from repld_kernel.protocol.state import Health
from repld_kernel.protocol.views import GateView, KernelInfo, Status, TaskSummary, Variables
from repld_kernel.records.preview import clean
from repld_kernel.savefiles.folder import SaveFolder
from repld_kernel.wording import in_bytes, listed

_LISTED_TASKS = 100
_LISTED_NAMES = 30


def of_project(project: str) -> Content:
    return {"name": os.path.basename(project), "project": _short(project)}


def of_status(status: Status) -> Content:
    tickers = [task for task in status["running"] if task["kind"] == "every"]
    tasks = [task for task in status["running"] if task["kind"] != "every"]
    # However many jobs there are, the cell that holds the kernel up is listed, and so is what is paused.
    tasks.sort(key=lambda task: task["kind"] == "defer" and task["state"] != "paused")
    return {
        **_of_kernel(status),
        "state": "running",
        "clients": [clean(name) for name in status["clients"]],
        "gates": [_of_gate(gate) for gate in status["gates"]],
        "tasks": _of_tasks(tasks),
        "tickers": _of_tasks(tickers),
        "latest_start": latest_start(status),
        "paused": sum(task["state"] == "paused" for task in status["running"]),
    }


def latest_start(status: Status) -> int:
    """Of the kernel or of anything that it runs, in microseconds."""
    return round(1e6 * max([status["started"], *(task["started"] for task in status["running"])]))


def of_variables(found: Variables) -> Content:
    sized = [{**each, "bytes": in_bytes(each["bytes"]) if each["bytes"] else ""} for each in found["variables"]]
    return {**found, "variables": sized}


def of_health(health: Health) -> Content:
    save = health["last_save"]
    return {
        "memory": memory_text(health["memory"]),
        "autosave": health["autosave"],
        "save": save and {**save, "left_out": listed(save["left_out"], _LISTED_NAMES)},
    }


def of_saves(project: str) -> Content:
    saves = [
        {**save, "bytes": in_bytes(save["bytes"]), "variables": listed(save["variables"], _LISTED_NAMES)}
        for save in reversed(SaveFolder(project).views())
        if not save["automatic"]
    ]
    return {"checkpoints": saves}


def of_kernels(project: str) -> Content:
    """The project's own, whether or not they run, and those that run for other projects."""
    live = live_kernels()
    running = {info["kernel"] for info in live if info["project"] == project}
    return {
        "own": [{"kernel": name, "running": name in running} for name in kernel_names(project)],
        "others": [_of_kernel(info) for info in live if info["project"] != project],
    }


def kernel_names(project: str) -> list[str]:
    return ["", *(paths.kernel for paths in KernelPaths.named(project))]


def _of_kernel(info: KernelInfo) -> Content:
    steady = {key: value for key, value in info.items() if key in ("kernel", "pid", "python_version", "started")}
    return {**of_project(info["project"]), **steady, "python": _short(info["python"])}


def _of_tasks(tasks: list[TaskSummary]) -> Content:
    steady = ("task_id", "kind", "label", "cell", "started", "state")
    shown = [{key: value for key, value in task.items() if key in steady} for task in tasks[:_LISTED_TASKS]]
    return {"listed": shown, "total": len(tasks)}


def _of_gate(gate: GateView) -> Content:
    return {
        "gate_id": gate["gate_id"],
        "prompt": clean(gate["prompt"]),
        "answers": "with a secret" if gate.get("secret") else clean(valid_answers(gate["kind"], gate["options"])),
        "commands": [line.strip() for line in commands_for(gate).splitlines()],
        "expires": gate["expires"],
        "default": None if gate["default"] is None else answer_text(gate["default"]),
    }


def _short(path: str) -> str:
    home = os.path.expanduser("~")
    return "~" + path.removeprefix(home) if path.startswith(home + os.sep) else path
