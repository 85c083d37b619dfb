"""Binds the variables of a save in `__main__`."""

from __future__ import annotations

import gc
import sys
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress

from repld_kernel import known_secrets
from repld_kernel.errors import RepldError
from repld_kernel.handle import Kernel
from repld_kernel.pickling.rebuild import keep_source
from repld_kernel.protection import call_user
from repld_kernel.savefiles import layout
from repld_kernel.savefiles.folder import SaveFolder
from repld_kernel.savefiles.layout import Entry, Index, Older
from repld_kernel.saving.outdated import Outdated
from repld_kernel.saving.reader import Reader, imported
from repld_kernel.saving.reports import Outcome, of_kernel, reason_of
from repld_kernel.tasks.task import current_task
from repld_kernel.wording import listed
from repld_kernel.work.authors import Author


def restore(kernel: Kernel, folder: SaveFolder, save: str, only: Collection[str] | None) -> Outcome:
    with layout.opened(folder.existing(save)) as (file, index):
        entries = index["variables"]
        if unknown := [name for name in only or () if name not in entries]:
            raise RepldError(f"{save!r} has no variable {listed(unknown, 10)}. It has: {listed(entries, 60)}.")
        sys.path[:0] = [each for each in index["path_front"] if each not in sys.path]
        sys.path += [each for each in index["path_end"] if each not in sys.path]
        for secret in index["secrets"]:
            known_secrets.remember(secret)
        outcome = Outcome(index)
        with _without_collections():
            _load(kernel, file, Older(save=save, time=index["time"]), only, outcome)
    lacking: dict[tuple[str, float], list[str]] = {}
    for name in outcome.failed:
        if older := entries[name].get("older"):
            lacking.setdefault((older["save"], older["time"]), []).append(name)
    for (earlier_save, time), names in lacking.items():
        _fill_in(kernel, folder, Older(save=earlier_save, time=time), names, outcome)
    return outcome


def _load(kernel: Kernel, file: int, source: Older, only: Collection[str] | None, outcome: Outcome) -> None:
    namespace, index = kernel.namespace, outcome.index
    entries, present = index["variables"], namespace.variables()
    fresh = {
        name: value
        for name, value in present.items()
        if name in entries and entries[name].get("init") and namespace.authors.of(name, value).is_init
    }
    given = {entries[name]["part"]: value for name, value in fresh.items() if "part" in entries[name]}
    wanted = set(entries if only is None else only)
    # Imports first, since loading an instance can run its class's methods.
    pending = deque(
        sorted((name for name in entries if name in wanted), key=lambda name: entries[name].get("part", -1))
    )
    outdated = Outdated()
    with closing(Reader(file, index["parts"], given)) as reader:
        while pending:
            name = pending.popleft()
            if name in fresh:
                outcome.made_by_init.append(name)
                continue
            try:
                value = call_user(_value_of, entries[name], reader)
            except Exception as error:
                outcome.failed[name] = reason_of(error)
                continue
            namespace.authors.assign(name, value, _author_of(name, entries[name], index))
            outcome.restored[name] = source
            if attribute := entries[name].get("attribute"):
                for hook in kernel.hooks.import_restored:
                    hook(name, entries[name]["module"], attribute)
            if (cell := entries[name].get("source")) and isinstance(value, type):
                keep_source(*cell)
                namespace.restored_classes[value] = cell[0]
            if present.get(name, value) is not value:
                outcome.replaced.append(name)
            if old := outdated.among(reader.copies):
                outcome.outdated[name] = old
            reader.copies.clear()
            needed = {each for each in reader.used_globals if each in entries and each not in present} - wanted
            reader.used_globals.clear()
            wanted |= needed
            pending += sorted(needed)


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


@contextmanager
def _without_collections() -> Iterator[None]:
    """Making millions of objects would start the collector again and again, to find nothing."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
