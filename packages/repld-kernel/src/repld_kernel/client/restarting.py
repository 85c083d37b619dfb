"""A restart or a stop that saves the variables first. A restart can carry them over."""

import os
from typing import NamedTuple

from repld_kernel import limits
from repld_kernel.client.client import Client
from repld_kernel.errors import KernelBusy, KernelGone, NoKernel, RepldError
from repld_kernel.protocol.requests import Ping, new_task_id
from repld_kernel.protocol.state import CarryOver, ListFirstImports, Parting, PrepareRestart
from repld_kernel.protocol.views import Ending
from repld_kernel.records import files

_IMPORTS_SECONDS = 0.5
_MOST_IMPORTS = 500
_UNCHANGED = "The kernel was not restarted, and has all its variables."
_STILL_SAVED = "The variables are still saved, and repld.restore() tries again."


class Restarted(NamedTuple):
    ending: Ending | None
    """That of the old kernel, if there was one."""
    report: str
    """What came over, and what did not."""
    failed: bool
    """The variables were to be kept, and were not."""


async def restart(
    client: Client, *, keep: bool = False, force: bool = False, seconds: float = limits.KEEP_SECONDS
) -> Restarted:
    """`seconds` bounds the saving for `keep`, and again the wait for the restoring."""
    from repld_kernel.client import launcher  # late: most commands restart nothing

    with launcher.only_restart(client.paths, force):
        return await _restart(client, keep, force, seconds)


async def _restart(client: Client, keep: bool, force: bool, seconds: float) -> Restarted:
    successor = await client.boot_successor(await _first_imports(client) if keep else [])
    try:
        parting = await _prepare(client, keep, force, min(seconds, limits.KEEP_SECONDS))
        if parting["refusal"]:
            raise RepldError(parting["refusal"])
        if client.connected:
            how = f"restarted by {client.name}{', who kept its variables' if parting['save'] else ''}"
            files.note_stop(client.paths, how, kept=bool(parting["save"]), cells=parting["cells"])
        try:
            ending = await client.restart(successor)
        except RepldError as error:
            if not parting["save"]:
                raise
            raise RepldError(f"{error}\n{_STILL_SAVED}") from None
    finally:
        successor.dismiss()
    lines, failed = [parting["problem"]], keep and bool(parting["problem"])
    if parting["save"]:
        task = await client.run(CarryOver(task_id=new_task_id(), deadline=0, save=parting["save"]), seconds)
        lines.append(task["text"].rstrip())
        if not task["done"]:
            lines.append(f"The variables are still coming: wait for task {task['task_id']} ({task['where']}).")
        elif failed := task["state"] != "done":
            lines.append(_STILL_SAVED)
    lines.append(ending["losses"] if ending else "")
    return Restarted(ending, "\n".join(filter(None, lines)), failed)


async def stop(client: Client) -> Ending | None:
    """End the kernel after an autosave, so that `repld.restore()` undoes it. None if there was no kernel."""
    parting = await _prepare(client, keep=False, force=True, seconds=limits.RESTART_SAVE_SECONDS)
    if client.connected:
        files.note_stop(client.paths, f"stopped by {client.name}", cells=parting["cells"])
    return await client.stop()


async def _first_imports(client: Client) -> list[str]:
    try:
        return (await client.request(ListFirstImports(), patience=_IMPORTS_SECONDS))[:_MOST_IMPORTS]
    except RepldError:  # they only save time
        return []


async def _prepare(client: Client, keep: bool, force: bool, seconds: float) -> Parting:
    """A kernel that cannot answer is replaced. One that can is never replaced without what it was to keep."""
    parting = Parting(refusal="", save="", problem="", cells={})
    allowed = seconds if keep else min(seconds, limits.RESTART_SAVE_SECONDS)
    answers = False
    try:
        await client.request(Ping())
        answers = True
        request = PrepareRestart(keep=keep, force=force, pid=os.getpid(), seconds=allowed)
        return await client.request(request, wait=allowed)
    except NoKernel:
        parting["problem"] = "No kernel was running, so there was nothing to keep." if keep else ""
    except KernelGone:
        parting["problem"] = "The kernel died before its variables were saved."
    except KernelBusy:
        if keep and answers:
            parting["refusal"] = f"{_UNCHANGED} Saving them took over {allowed:g} s. A restart without keep goes ahead."
        parting["problem"] = "The kernel was not answering, so its variables could not be saved now."
    except RepldError as error:
        if keep:
            parting["refusal"] = f"{_UNCHANGED} {error}"
        parting["problem"] = str(error) if answers else ""
    return parting
