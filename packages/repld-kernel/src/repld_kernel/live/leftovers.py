"""What is still old after an update: tasks that are inside old functions, and variables that hold old objects."""

from __future__ import annotations

import asyncio
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

from repld_kernel.execution import frames
from repld_kernel.handle import Kernel
from repld_kernel.internals.interpreter import frames_by_thread
from repld_kernel.live.cells import CellNames
from repld_kernel.live.loaded import Modules, namespace_of
from repld_kernel.live.patching import web
from repld_kernel.live.patching.searching import reachable
from repld_kernel.live.reading.harmless import is_a, is_compiled
from repld_kernel.live.reading.lookup import MISSING, attributes_of, wrapped_by
from repld_kernel.live.updating.changes import Changes
from repld_kernel.live.wording import listed
from repld_kernel.protocol.live import Stale

_MOST_VARIABLES = 500
_MOST_OBJECTS_EACH = 200


class _Old(NamedTuple):
    is_it: Callable[[Any], bool]
    what: str
    """Completes "`name` holds …"."""


class Leftovers:
    def __init__(self, kernel: Kernel, modules: Modules) -> None:
        self._kernel = kernel
        self._modules = modules
        self._main = kernel.namespace.names
        self._loop: asyncio.AbstractEventLoop | None = None
        self._old_code: dict[int, CodeType] = {}
        self._variables: dict[str, _Old] = {}

    def take(self, changes: Changes, cells: CellNames) -> None:
        self._old_code |= {id(code): code for code in changes.old_code}
        if kinds := list(self._kinds_of_old(changes)):
            for name, value in list(islice(reversed(self._main.items()), _MOST_VARIABLES)):
                found = (kind for each in _inside(value) for kind in kinds if kind.is_it(each))
                if not name.startswith("_") and (kind := next(found, None)):
                    self._variables[name] = kind
        for alias, (module, name) in cells.imported.items():
            source = namespace_of(module)
            was = changes.before.get((id(source), name), MISSING)
            if name not in source and was is not MISSING and self._main.get(alias, MISSING) is was:
                self._variables[alias] = _Old(_is(id(was)), f"a value that {module} no longer has")

    def lines(self) -> list[Stale]:
        holders: dict[str, list[str]] = {}
        for name, kind in list(self._variables.items()):
            if any(map(kind.is_it, _inside(self._main.get(name, MISSING)))):
                holders.setdefault(kind.what, []).append(f"`{name}`")
            else:
                del self._variables[name]
        lines = [
            Stale(
                reason=f"{listed(names)} still {'hold' if names[1:] else 'holds'} {what}.",
                step="Make it again, or `del` it.",
            )
            for what, names in holders.items()
        ]
        return lines + (self._runners() if self._old_code else [])

    def _kinds_of_old(self, changes: Changes) -> Iterable[_Old]:
        for old in changes.retired:
            yield _Old(_is_or_is_made_by(old), f"the old {old.__qualname__}")
        for (key, name), was in changes.before.items():
            if is_compiled(was) and (place := _compiled_from(was)) and (loaded := self._modules.by_namespace.get(key)):
                yield _Old(_is_compiled_from(place, loaded.namespace, name), f"the old compiled {name}")
        for owner, names in changes.lacking:
            yield _Old(_lacks(owner, names), f"a {owner.__name__} from before it had {listed(names)}")
        for name in changes.modules:
            if (gone := self._modules.by_name.get(name)) and gone.content is None:
                yield _Old(_is_part_of(gone.module, name), f"code of {name}, whose file has gone")
        rerouted = any(map(web.is_router, changes.before.values()))
        if rerouted or any(not set(code.co_names).isdisjoint(web.APP_CLASSES) for code in changes.old_code):
            own = {
                id(value) for each in self._modules.by_name.copy().values() for value in each.namespace.copy().values()
            }
            for app in (each for each in self._main.copy().values() if web.is_app(each) and id(each) not in own):
                yield _Old(_is(id(app)), "an app that was built with the old routes")

    def _runners(self) -> list[Stale]:
        stacks: dict[str, Iterable[FrameType]] = {}
        for task, stack in self._kernel.stacks().items():
            stacks[f"Task {task}"] = stack
        known = {id(frame) for stack in stacks.values() for frame in stack}
        threads = {thread.ident: thread.name for thread in threading.enumerate()}
        for ident, frame in frames_by_thread().items():
            stacks[f"Thread {threads.get(ident, ident)}"] = [
                each for each in frames.stack(frame) if id(each) not in known
            ]
        with suppress(RuntimeError):  # a request's thread has no loop
            self._loop = asyncio.get_event_loop()
        for each in asyncio.all_tasks(self._loop) if self._loop else ():
            stack = frames.awaiting(each.get_coro())
            stacks[f"The asyncio task {each.get_name()}"] = [frame for frame in stack if id(frame) not in known]
        inside = {
            runner: codes
            for runner, stack in stacks.items()
            if (codes := [frame.f_code for frame in stack if id(frame.f_code) in self._old_code])
        }
        self._old_code = {id(code): code for codes in inside.values() for code in codes}
        return [
            Stale(reason=f"{runner} is still inside the old {codes[-1].co_qualname}().", step="Start it again.")
            for runner, codes in inside.items()
        ]


def _inside(value: object) -> Iterable[Any]:
    return [value, *reachable([value], _MOST_OBJECTS_EACH)] if value is not MISSING else []


def _is(identity: int) -> Callable[[Any], bool]:
    return lambda value: id(value) == identity


def _is_or_is_made_by(old: Any) -> Callable[[Any], bool]:
    return lambda value: value is old or (is_a(old, type) and old in type(value).__mro__)


def _compiled_from(value: object) -> tuple[str, str] | None:
    sources = [each.__code__ for each in wrapped_by(value) if is_a(each, FunctionType)]
    return (sources[0].co_filename, sources[0].co_qualname) if sources else None


def _is_compiled_from(place: tuple[str, str], namespace: dict[str, Any], name: str) -> Callable[[Any], bool]:
    """By its place, since a copy from saved state is another object."""
    return lambda value: is_compiled(value) and value is not namespace.get(name) and _compiled_from(value) == place


def _lacks(owner: type, names: list[str]) -> Callable[[Any], bool]:
    return lambda value: (
        owner in type(value).__mro__
        and not all(name in attributes_of(value) or hasattr(type(value), name) for name in names)
    )


def _is_part_of(module: ModuleType, name: str) -> Callable[[Any], bool]:
    def is_part(value: Any) -> bool:
        home = getattr(value, "__module__", None) if is_a(value, type) or is_a(value, FunctionType) else None
        return name not in sys.modules and (value is module or name in (home, type(value).__module__))

    return is_part
