"""Binds the variables of a save in `__main__`."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Collection
from contextlib import closing, suppress
from types import FunctionType
from typing import Any

from repld_kernel import known_secrets
from repld_kernel.collector import without_collections
from repld_kernel.errors import RepldError
from repld_kernel.handle import Kernel
from repld_kernel.pickling.rebuild import keep_source
from repld_kernel.protection import call_user
from repld_kernel.savefiles import layout
from repld_kernel.savefiles.folder import SaveFolder
from repld_kernel.savefiles.layout import Entry, Index, Older
from repld_kernel.saving import in_modules
from repld_kernel.saving.assignments import ENVIRONMENT
from repld_kernel.saving.outdated import Outdated
from repld_kernel.saving.reader import Reader, imported
from repld_kernel.saving.reports import Outcome, of_kernel, reason_of
from repld_kernel.tasks.task import current_task
from repld_kernel.wording import listed
from repld_kernel.work.authors import Author


def restore(kernel: Kernel, folder: SaveFolder, save: str, only: Collection[str] | None) -> Outcome:
    with layout.opened(folder.existing(save)) as (file, index):
        entries = index["variables"]
        if unknown := [name for name in only or () if not _find(name, entries)]:
            raise RepldError(f"{save!r} has no variable {listed(unknown, 10)}. It has: {listed(entries, 60)}.")
        sys.path[:0] = [each for each in index["path_front"] if each not in sys.path]
        sys.path += [each for each in index["path_end"] if each not in sys.path]
        for secret in index["secrets"]:
            known_secrets.remember(secret)
        outcome = Outcome(index)
        with without_collections():
            _load(kernel, file, Older(save=save, time=index["time"]), only, outcome)
    lacking: dict[tuple[str, float], list[str]] = {}
    for name in outcome.failed:
        if older := entries[name].get("older"):
            lacking.setdefault((older["save"], older["time"]), []).append(name)
    for (earlier_save, time), names in lacking.items():
        _fill_in(kernel, folder, Older(save=earlier_save, time=time), names, outcome)
    return outcome


def _load(kernel: Kernel, file: int, source: Older, only: Collection[str] | None, outcome: Outcome) -> None:
    namespace, entries = kernel.namespace, outcome.index["variables"]
    present = namespace.variables()
    from_init = {
        name: present[name]
        for name, entry in entries.items()
        if entry.get("init") and name in present and namespace.authors.of(name, present[name]).is_init
    }
    given = {entries[name]["part"]: value for name, value in from_init.items() if "part" in entries[name]}
    wanted = set(entries if only is None else only)
    pending = deque(sorted((name for name in entries if name in wanted), key=lambda name: _turn_of(name, entries)))
    outdated = Outdated()
    with closing(Reader(file, outcome.index["parts"], given)) as reader:
        while pending:
            name = pending.popleft()
            if name in from_init:
                outcome.made_by_init.append(name)
                continue
            try:
                bound = call_user(_bind, kernel, name, outcome.index, reader)
            except Exception as error:
                outcome.failed[name] = reason_of(error)
                continue
            outcome.restored[name] = source
            outcome.replaced += (each for each in bound if each in present and present[each] is not bound[each])
            for function in (each for each in reader.copies if type(each) is FunctionType):
                for hook in kernel.hooks.function_restored:
                    hook(function)
            if old := outdated.among(reader.copies):
                outcome.outdated[name] = old
            reader.copies.clear()
            lacking = {each for each in reader.used_globals if each not in namespace.names} - wanted
            reader.used_globals.clear()
            wanted |= lacking
            if only is not None:
                pending += sorted(each for each in lacking if _find(each, entries))


def _turn_of(name: str, entries: dict[str, Entry]) -> int:
    """What an import may read comes before the imports, and those before values, whose loading runs their classes."""
    if "target" in entries[name]:
        return -3 if name.startswith(ENVIRONMENT) else -2
    return entries[name].get("part", -1)


def _find(name: str, entries: dict[str, Entry]) -> bool:
    """Whether the save has the variable. One that is in a batch gets an entry of its own."""
    if name not in entries:
        for entry in [each for each in entries.values() if f" {name} " in each.get("batch", "")]:
            entries[name] = {**entry, "batch": f" {name} "}
    return name in entries


def _bind(kernel: Kernel, name: str, index: Index, reader: Reader) -> dict[str, object]:
    """Returns what it has bound in `__main__`."""
    namespace, entry = kernel.namespace, index["variables"][name]
    value: Any = _value_of(entry, reader)
    if "target" in entry:
        in_modules.assign(entry["target"], value)
        return {}
    if "batch" in entry:
        batch: dict[str, object] = {name: value[name]} if name in value else value
        namespace.names.update(batch)
        return batch
    namespace.authors.assign(name, value, _author_of(name, entry, index))
    if attribute := entry.get("attribute"):
        for hook in kernel.hooks.import_restored:
            hook(name, entry["module"], attribute)
    if (cell := entry.get("source")) and isinstance(value, type):
        keep_source(*cell)
        namespace.restored_classes[value] = cell[0]
    return {name: value}


def _value_of(entry: Entry, reader: Reader) -> object:
    if "left_out" in entry:
        raise RepldError(entry["left_out"])
    if "part" in entry:
        return reader.value(entry["part"])
    for submodule in entry["submodules"]:
        with suppress(ImportError):
            imported(submodule, "")
    return imported(entry["module"], entry["attribute"])


def _author_of(name: str, entry: Entry, index: Index) -> Author:
    """Its `imports` is code that would bind the name, so that the next save takes it for an import again."""
    statements = [f"import {each}" for each in entry.get("submodules", ())]
    if entry.get("attribute"):
        statements.append(f"from {entry['module']} import {entry['attribute']} as {name}")
    task = current_task.get()
    return Author(
        peer=task.client if task and task.client and task.client.name == entry["client"] else None,
        place=of_kernel(entry["place"], index["pid"]),
        client=entry["client"],
        imports="\n".join(statements),
    )


def _fill_in(kernel: Kernel, folder: SaveFolder, older: Older, names: list[str], outcome: Outcome) -> None:
    """The earlier save may have expired, or be a checkpoint that has been saved over."""
    with suppress(RepldError, OSError):
        with layout.opened(folder.existing(older["save"])) as (_, index):
            if index["time"] != older["time"]:
                return
        earlier = restore(kernel, folder, older["save"], names)
        outcome.restored |= earlier.restored
        outcome.outdated |= earlier.outdated
        outcome.replaced += earlier.replaced
        for name in names:
            if name in earlier.restored:
                outcome.dated[name] = index["cell"]
                del outcome.failed[name]
