"""Records the end of a kernel: saves its last output and says what was lost."""

from __future__ import annotations

import os
import signal
from contextlib import closing, suppress

from repld_kernel import clock, limits, processes
from repld_kernel.paths import KernelPaths, open_private
from repld_kernel.protocol.events import kernel_event, policy_of
from repld_kernel.protocol.state import LastSave, StopReason
from repld_kernel.protocol.views import AMBIENT, FOREGROUND_KINDS, Ending, Mark, TaskSummary
from repld_kernel.records import files
from repld_kernel.records.history import History
from repld_kernel.records.journal import Journal
from repld_kernel.records.mailbox import HeldEvents
from repld_kernel.records.preview import clean, one_line, shorten
from repld_kernel.wording import as_of, listed

_LISTED = 60
_LATER_CELLS = 12


def record(paths: KernelPaths) -> None:
    """Record how the last kernel ended, if nobody has yet. The caller holds the project's lock."""
    info = files.read_info(paths)
    if info is not None:
        _wait_for_exit_code(paths, info["keeper_pid"])
        _record_ending(paths, info["pid"])
    for leftover in (
        paths.info,
        paths.socket,
        paths.stop_marker,
        paths.stop_reason,
        paths.exit_code,
        paths.fault,
        paths.rescued_output,
        paths.unflushed_output,
        paths.variable_names,
        paths.last_save,
    ):
        with suppress(FileNotFoundError):
            os.unlink(leftover)


def _wait_for_exit_code(paths: KernelPaths, keeper: int) -> None:
    """The keeper writes it before it frees the lock. If the lock file was replaced, we may be here too early."""
    deadline = clock.monotonic() + 1
    while not files.read_bytes(paths.exit_code) and processes.is_alive(keeper) and clock.monotonic() < deadline:
        clock.sleep(0.005)


def _record_ending(paths: KernelPaths, pid: int) -> None:
    crashed = not os.path.exists(paths.stop_marker)
    reason: StopReason = files.read_json(paths.stop_reason) or StopReason(how="stopped", kept=False, cells={})
    kernel = f"The kernel {paths.kernel!r}" if paths.kernel else "The kernel"
    cause = f"{kernel} died ({describe_exit(paths)})" if crashed else f"{kernel} was {reason['how']}"
    unflushed = files.read_bytes(paths.unflushed_output)
    if writer := unflushed[: files.UNFLUSHED_HEADER_BYTES].rstrip(b"\0").decode():
        _append(paths.spill(pid, writer), unflushed[files.UNFLUSHED_HEADER_BYTES :].rstrip(b"\0"))
    raw = _end_of(paths.rescued_output)
    final_output = raw + _faulting_stack(paths) if crashed else raw
    lost = History(paths).lost_tasks(pid)
    names = files.read_bytes(paths.variable_names).decode(errors="replace").split()
    recovery = "" if reason["kept"] else _recovery(paths, pid)
    too_late = _ended_after_save(paths) if reason["kept"] else ""
    ended = _time_of_death(paths)
    pause, fate = (",", "") if reason["kept"] else ("", recovery or "Variables are gone.")
    unfinished = f"{cause}{pause} before this task finished. Nothing was re-run. {fate}".rstrip()
    with closing(Journal(paths, pid)) as journal:
        journal.open()
        _append(paths.spill(pid, AMBIENT), final_output)
        for task in (task for task in lost if not task["done"]):
            spill = paths.spill(pid, task["task_id"])
            journal.append("end", time=ended, task=_mark_lost(task, spill, final_output, unfinished, ended))
        journal.append("exit", time=ended, text=cause)
        losses = _losses(lost, reason["cells"], [] if reason["kept"] else names)
        clean_up = clean(files.read_bytes(paths.stop_marker).decode(errors="replace")).strip()
        losses = "\n".join(filter(None, [clean_up, losses, too_late, recovery]))
        successor = "Nothing" if reason["how"].startswith("restarted") else "The next call starts a fresh one; nothing"
        content = f"{cause}. {successor} is re-run.\n{losses}".rstrip()
        if crashed and final_output:
            content += "\n" + shorten(
                clean(final_output.decode(errors="replace")), limits.PUSH_CHARS, "see `repld log`"
            )
        held = HeldEvents(paths)
        held.discard([event["seq"] for event in held.peek() if not policy_of(event).lasting])
        held.save()
        event = kernel_event("kernel_crashed" if crashed else "kernel_stopped", content)
        event = journal.append_event({**event, "time": ended})
        if crashed:
            held.add(event)
    how = "" if crashed else reason["how"]
    ending = Ending(
        pid=pid, crashed=crashed, losses=losses, how=how, kept=reason["kept"], restorable=bool(recovery), event=event
    )
    with suppress(OSError):
        files.write_json(paths.ending, ending)


def _time_of_death(paths: KernelPaths) -> float:
    """When the keeper saw it, which may be long before anyone looks. If the keeper died too, nobody knows."""
    try:
        return os.path.getmtime(paths.exit_code)
    except OSError:
        return clock.now()


def describe_exit(paths: KernelPaths) -> str:
    text = files.read_bytes(paths.exit_code).decode(errors="replace").strip()
    try:
        code = int(text)
        return f"exit status {code}" if code >= 0 else f"killed by {signal.Signals(-code).name}"
    except ValueError:
        return text or "no exit status was recorded"


def _end_of(path: str) -> bytes:
    """Only that is read, since the file can be huge."""
    try:
        with open(path, "rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - limits.SPILL_TAIL_BYTES, 0))
            return file.read()
    except FileNotFoundError:
        return b""


def _faulting_stack(paths: KernelPaths) -> bytes:
    """The fault handler's report, without repld's frames or the long C stack of newer Pythons."""
    lines = files.read_bytes(paths.fault).partition(b"Current thread's C stack")[0].splitlines(keepends=True)
    return b"".join(line for line in lines if b"/repld_kernel/" not in line and not line.startswith(b"Extension"))


def _append(path: str, data: bytes) -> None:
    if data:
        with suppress(OSError), open(path, "ab", opener=open_private) as file:
            file.write(data)


def _mark_lost(task: TaskSummary, spill: str, final_output: bytes, error: str, ended: float) -> TaskSummary:
    may_be_its = task["kind"] in FOREGROUND_KINDS and task["state"] == "running"
    _append(spill, (final_output if may_be_its else b"") + f"\n{error}\n".encode())
    size = os.path.getsize(spill) if os.path.exists(spill) else 0
    start = size - len(error) - 1
    return {
        **task,
        "state": "lost",
        "done": True,
        "seconds": round(max(ended - task["started"], 0), 3),
        "spill_path": spill if size else None,
        "size": size,
        "marks": [Mark(kind="error", start=start, body=start, end=size, forms={})] if start >= 0 else [],
        "error": error,
    }


def _recovery(paths: KernelPaths, pid: int) -> str:
    """How to get the variables back, and what has happened to them since they were saved."""
    save: LastSave | None = files.read_json(paths.last_save)
    if save is None:
        return ""
    text = f"`{save['call']}` brings back the variables {as_of(save['cell'])}"
    if save["left_out"]:
        text += f", except {listed(save['left_out'], _LISTED // 4)}"
    later = [
        f"{cell.task['cell']} ({one_line(cell.code, 40)})"
        for cell in History(paths).cells(_LISTED)
        if cell.kernel == pid and (cell.task["cell"] or 0) > save["cell"]
    ]
    if not later:
        return f"{text}."
    earlier = "…, " if len(later) > _LATER_CELLS else ""
    return f"{text}. Cells since, which repld.history() shows: {earlier}{', '.join(later[-_LATER_CELLS:])}"


def _ended_after_save(paths: KernelPaths) -> str:
    """Work can end in the moment between the save of a `keep` and the stop, and would pass for kept."""
    save: LastSave | None = files.read_json(paths.last_save)
    records = History(paths).newer(lambda record: record["time"] > save["time"]) if save else []
    tasks = [record["task"] for record in records if record["type"] == "end"]
    late = [
        f"{task['task_id']} ({one_line(task['label'], 40)})" for task in tasks if task["state"] in ("done", "failed")
    ]
    return f"These ended after the save, so what they set is missing: {listed(late, _LATER_CELLS)}" if late else ""


def _losses(lost: list[TaskSummary], cells: dict[str, int], names: list[str]) -> str:
    lines, named = [], []
    for task in lost:
        cell = f" from cell {cells[task['task_id']]}" if task["task_id"] in cells else ""
        named.append((task["kind"] == "every", f"{task['task_id']} ({one_line(task['label'], 40)}){cell}"))
    for title, items in (
        ("tasks", [name for is_ticker, name in named if not is_ticker]),
        ("tickers", [name for is_ticker, name in named if is_ticker]),
        ("variables", names),
    ):
        if items:
            more = ", and more" if len(items) > _LISTED else ""
            lines.append(f"Lost {title}: {', '.join(items[:_LISTED])}{more}")
    return "\n".join(lines)
