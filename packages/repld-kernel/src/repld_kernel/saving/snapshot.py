"""Decides what becomes of each variable in a save, and writes the file."""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass
from types import FunctionType

from repld_kernel import clock, memory
from repld_kernel.collector import without_full_collections
from repld_kernel.handle import Kernel
from repld_kernel.introspection import LruCache
from repld_kernel.paths import working_directory
from repld_kernel.records import files
from repld_kernel.savefiles import layout
from repld_kernel.savefiles.layout import Entry, Index, Older
from repld_kernel.saving import batches, generators, in_modules, screening
from repld_kernel.saving.activity import Activity
from repld_kernel.saving.arrays import saves_in_place
from repld_kernel.saving.assignments import Assignment
from repld_kernel.saving.reducers import PYTHON
from repld_kernel.saving.reports import reason_of
from repld_kernel.saving.writer import SECRET, Rules, Writer
from repld_kernel.wording import in_bytes
from repld_kernel.work import imports
from repld_kernel.work.authors import UNKNOWN, Author
from repld_kernel.work.imports import Import
from repld_kernel.work.sizes import Size, measure

# Cautious figures for a laptop.
_BYTES_PER_SECOND = 1.5e9
_OBJECTS_PER_SECOND = 3e6
# A copy of one of these would look the same, and have no effect.
_OF_THE_PROCESS = ((os.environ, Import("os", "environ")), (sys.modules, Import("sys", "modules")))


@dataclass(frozen=True)
class Plan:
    rules: Rules
    only: Collection[str] | None = None
    with_init: bool = False
    """Also save what `repld_init.py` made, for a kernel that does not run it."""
    seconds: float = float("inf")
    bytes: float = float("inf")
    """The costliest variables are left out to stay within these two."""
    durable: bool = False
    """Wait for the disk before the file takes the place of an older one."""
    with_generators: bool = True


class Snapshot:
    """The variables as they are bound now."""

    def __init__(self, kernel: Kernel, activity: Activity, assigned: dict[str, Assignment], plan: Plan) -> None:
        namespace = kernel.namespace
        self.values = namespace.variables()
        in_batches = batches.take_from(self.values, namespace.authors.known().union(plan.only or ()))
        self.authors = {name: namespace.authors.of(name, value) for name, value in self.values.items()}
        self._batches = {self._adopt(batch) for batch in in_batches}
        self._in_modules = in_modules.Changes({}, [], {})
        if plan.only is None:
            changed = [name for hook in kernel.hooks.set_in_modules for name in hook()]
            changed += in_modules.changed_environment(activity.first_environment)
            self._in_modules = in_modules.changes(changed, assigned)
        for expression, (_, value) in self._in_modules.carried.items():
            self.values[expression], self.authors[expression] = value, Author(assigned[expression].place)
        self._secret_names: list[str] = []
        self._secret_looking: set[str] = set()
        self._kernel = kernel
        self._activity = activity
        self._cell = activity.cell
        self._plan = plan
        self._entries: dict[str, Entry] = {}

    def write(self, path: str, older_of: Callable[[str], Older | None]) -> Index:
        """`older_of` gives an earlier save that has a variable, in case this one has to leave it out."""
        with files.drafted(path) as file, without_full_collections():
            writer = Writer(file, self._plan.rules, self.values.values())
            sizes = self._sort_out(writer)
            self._trim(sizes, older_of)
            self._write_values(writer, sizes)
            self._note_copies()
            parts, end = writer.finish()
            for name, entry in self._entries.items():
                if entry.get("left_out", SECRET) != SECRET and (older := older_of(name)):
                    entry["older"] = older
            index = self._index(parts, writer.search.found_marked if self._plan.rules.secrets else ())
            layout.write_index(file, index, end)
            self._plan.rules.check(end)
            if self._plan.durable:
                os.fsync(file)
        return index

    def _adopt(self, batch: dict[str, object]) -> str:
        title = batches.title_of(batch)
        self.values[title], self.authors[title] = batch, UNKNOWN
        return title

    def _entry_of(self, name: str) -> Entry:
        author = self.authors[name]
        entry = Entry(place=author.place, client=author.client)
        if author.is_init:
            entry["init"] = True
        if name in self._batches:
            entry["batch"] = f" {' '.join(self.values[name])} "
        if type(value := self.values[name]) is LruCache and value.cache_info().currsize:
            entry["had_cache"] = True
        if name in self._in_modules.carried:
            entry["target"] = self._in_modules.carried[name][0]
        return entry

    def _import_of(self, name: str, value: object) -> Import | None:
        source = imports.import_of(name, value, self.authors[name].imports)
        if source and ".".join(source) not in self._in_modules.carried:  # or the import would give another value
            return source
        return next((home for each, home in _OF_THE_PROCESS if each is value), None)

    def _sort_out(self, writer: Writer) -> dict[str, Size]:
        """Settle the variables that need no pickle, and measure the others."""
        for name, value in self._kernel.namespace.provided.items():
            writer.refer(value, Import("repld", name))
        writer.refer(self._kernel.namespace.names, Import("__main__", "__dict__"))
        for value, home in _OF_THE_PROCESS:
            writer.refer(value, home)
        writer.search.look_out_for(screening.secrets_in_environment() + screening.secrets_in_modules())
        sizes = {}
        submodules = {name for author in set(self.authors.values()) for name in imports.submodules_in(author.imports)}
        for name, value in self.values.items():
            self._plan.rules.check(0)
            author = self.authors[name]
            entry = self._entries[name] = self._entry_of(name)
            source = self._import_of(name, value)
            # Also in what is not saved, since a saved value may hold a copy.
            if not (source and callable(value)) and (secrets := list(screening.secrets_in(name, value))):
                writer.search.look_out_for(secrets)
                self._secret_looking.add(name)
            if source:
                writer.refer(value, source)
                entry["module"], entry["attribute"] = source
                entry["submodules"] = sorted(each for each in submodules if each.startswith(f"{source.module}."))
            elif author.is_init and not self._plan.with_init:
                writer.refer(value, Import("__main__", name))
                entry["left_out"] = "repld_init.py made it, and has not made it here"
            elif not self._plan.rules.secrets and name in self._secret_looking:
                entry["left_out"] = SECRET
            else:
                sizes[name] = measure(value)
        return sizes

    def _trim(self, sizes: dict[str, Size], older_of: Callable[[str], Older | None]) -> None:
        """What no earlier save has comes first, and then what is cheap."""
        seconds, room, taken = self._plan.seconds, self._plan.bytes, set()
        # A save that nobody asked for must not be what makes the kernel run out of memory.
        spare_memory = memory.read()["available"] if self._plan.rules.inert_only else None
        for name in sorted(sizes, key=lambda name: (older_of(name) is not None, _seconds_for(sizes[name]))):
            size = sizes[name]
            if id(self.values[name]) in taken:
                continue
            if spare_memory is not None and 2 * size.bytes > spare_memory and not saves_in_place(self.values[name]):
                self._entries[name]["left_out"] = f"too little memory was free to save its {in_bytes(size.bytes)}"
                del sizes[name]
            elif size.bytes <= room and _seconds_for(size) <= max(seconds, 0.001):
                seconds, room = seconds - _seconds_for(size), room - size.bytes
                taken.add(id(self.values[name]))
            else:
                entry, lack = self._entries[name], "room" if size.bytes > room else "time"
                entry["left_out"] = f"there was no {lack} for its {in_bytes(sizes.pop(name).bytes)}"
                entry["no_room"] = size.bytes > room

    def _write_values(self, writer: Writer, sizes: dict[str, Size]) -> None:
        def rank(name: str) -> tuple[bool, int]:
            """A value comes before those that hold it, so that they refer to it and it depends on none of them."""
            is_definition = issubclass(type(self.values[name]), type | FunctionType)
            return not self.authors[name].is_init, 0 if is_definition else sizes[name].objects

        only = self._plan.only
        wanted = set(self._entries if only is None else only)
        pending = deque(sorted((name for name in sizes if name in wanted), key=rank))
        while pending:
            name = pending.popleft()
            value = writer.in_pieces(self.values[name], is_copy=True) if name in self._batches else self.values[name]
            try:
                number, part = writer.add(value, is_last=only is None and not pending and name not in self._batches)
            except Exception as error:
                if name in self._batches and len(self.values[name]) > 1:
                    wanted.update(halves := self._split(name))
                    pending += halves
                else:
                    self._entries[name]["left_out"] = reason_of(error)
                continue
            self._entries[name]["part"] = number
            if source := writer.reducers.source_of_class(self.values[name]):
                self._entries[name]["source"] = source
            if name in self._secret_looking or number in writer.secret_parts:
                self._secret_names.append(name)
            needed = {self._holder_of(each) for each in part["uses"]} - wanted
            wanted.update(needed)
            pending += sorted(needed & sizes.keys())
        self._entries = {name: entry for name, entry in self._entries.items() if name in wanted}

    def _note_copies(self) -> None:
        pickled = {name: self.values[name] for name, entry in self._entries.items() if "part" in entry}
        for name, original in in_modules.shared_with(pickled, self._in_modules.carried).items():
            self._entries[name]["copy_of"] = original

    def _split(self, title: str) -> list[str]:
        """So that the one value which cannot be saved is found, and spoils no other."""
        del self._entries[title]
        self._batches.remove(title)
        titles = [self._adopt(half) for half in batches.halves(self.values.pop(title))]
        self._batches.update(titles)
        self._entries |= {each: self._entry_of(each) for each in titles}
        return titles

    def _holder_of(self, variable: str) -> str:
        return next((title for title in self._batches if variable in self.values[title]), variable)

    def _index(self, parts: list[layout.Part], marked_secrets: Collection[str]) -> Index:
        first, path = self._activity.first_path, [each for each in sys.path if type(each) is str]
        start = next((position for position, each in enumerate(path) if each in first), 0)
        added = {each for each in path if each not in first and "-packages" not in each}
        return Index(
            kernel=self._kernel.paths.kernel,
            pid=os.getpid(),
            started=self._activity.started,
            time=clock.now(),
            cell=self._cell,
            python=PYTHON,
            directory=working_directory(),
            path_front=[os.path.abspath(each) for each in path[:start] if each in added],
            path_end=[os.path.abspath(each) for each in path[start:] if each in added],
            secret_names=self._secret_names,
            secrets=sorted(marked_secrets),
            variables=self._entries,
            parts=parts,
            origins=self._activity.origins.copy(),
            set_in_modules=self._in_modules.named,
            module_digests=self._in_modules.digests,
            generators=generators.states() if self._plan.with_generators else {},
        )


def _seconds_for(size: Size) -> float:
    return size.bytes / _BYTES_PER_SECOND + size.objects / _OBJECTS_PER_SECOND
