"""Makes a redirect of `sys.stdout`, `sys.stderr` or their descriptors belong to the task that made it.

`sys.stdout` becomes a property. What `print` finds in the module's dict stays the same object throughout,
and passes each write on to the running task's own stream.
"""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any

from repld_kernel.importing.patching import replace
from repld_kernel.output.author import Author
from repld_kernel.output.router import Output
from repld_kernel.output.streams import RoutedStream
from repld_kernel.protection import call_user, protected

_DESCRIPTORS = {"stdout": 1, "stderr": 2}
_REMEMBERED_STREAMS = 8
_dup2 = os.dup2


@protected
class Redirects:
    def __init__(self, output: Output, pipe: int) -> None:
        self._output = output
        self._pipe = pipe
        self._plain = {"stdout": output.stdout, "stderr": output.stderr}
        self._for_print = {name: self._stream_for_print(name) for name in _DESCRIPTORS}
        self._owners_of_descriptors: dict[int, object] = {}

    def install(self) -> None:
        """Take over Python's streams, and descriptors 1 and 2."""
        for descriptor in _DESCRIPTORS.values():
            _dup2(self._pipe, descriptor)
        vars(sys).update(self._for_print)
        streams = {name: self._property(name) for name in _DESCRIPTORS}
        sys.__class__ = _SysType("module", (_Sys,), streams)  # type: ignore[assignment]
        replace(os, "dup2", self._dup2)

    def uninstall(self) -> None:
        """Go back to Python's own streams, for the end of the process."""
        sys.__class__ = ModuleType
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
        self._output.bypass()

    def end(self, task: Author) -> None:
        """Undo what the task has left redirected or closed. Flushing its streams runs user code."""
        for name in list(task.redirected.streams):
            _flush(task.redirected.streams.pop(name)[-1])
        for descriptor in _DESCRIPTORS.values():
            if descriptor in task.redirected.descriptors or not _is_open(descriptor):
                _dup2(self._pipe, descriptor)
        task.redirected.descriptors.clear()

    def _property(self, name: str) -> property:
        return property(
            lambda _: self._get(name), lambda _, stream: self._set(name, stream), lambda _: self._set(name, None)
        )

    def _get(self, name: str) -> Any:
        streams = self._output.redirected().streams.get(name)
        return streams[-1] if streams else self._plain[name]

    def _set(self, name: str, stream: Any) -> None:
        redirected = self._output.redirected()
        earlier = redirected.streams.get(name, [])
        if stream is self._plain[name] or stream is getattr(sys, f"__{name}__"):
            streams = []
        elif stream is self._for_print[name]:  # `mock.patch` puts back what it found in the module's dict
            streams = earlier[:-1]
        else:
            position = next((n for n, each in enumerate(earlier) if each is stream), len(earlier))
            streams = [*earlier[:position], stream][-_REMEMBERED_STREAMS:]
            self._keep_if_it_owns_a_descriptor(stream)
            if earlier:
                _flush(earlier[-1])  # in plain Python, dropping it might have closed it
        if streams:
            redirected.streams[name] = streams
        else:
            redirected.streams.pop(name, None)
        self._output.close_fast_path()

    def _keep_if_it_owns_a_descriptor(self, stream: Any) -> None:
        """Once dropped, `io.FileIO(1)` would close descriptor 1, and the user's next file would get that number."""
        with suppress(Exception):
            if call_user(stream.fileno) in _DESCRIPTORS.values():
                self._owners_of_descriptors[id(stream)] = stream

    def _dup2(self, fd: int, fd2: int, inheritable: bool = True) -> int:
        result = _dup2(fd, fd2, inheritable)
        if fd2 in _DESCRIPTORS.values():
            descriptors = self._output.redirected().descriptors
            (descriptors.discard if os.path.sameopenfile(fd2, self._pipe) else descriptors.add)(fd2)
            self._output.close_fast_path()
        return result

    def _stream_for_print(self, name: str) -> RoutedStream:
        def write(text: str) -> int:
            stream = self._get(name)
            if stream is self._plain[name]:
                return self._plain[name].write(text)
            return len(text) if stream is None else call_user(stream.write, text)

        def flush() -> None:
            if (stream := self._get(name)) is not None:
                call_user(stream.flush)

        stream = RoutedStream(self._plain[name].buffer, self._output.with_fast_path(write, self._plain[name]))
        stream.flush = flush  # type: ignore[method-assign]
        return stream


class _SysType(type):
    """Code that spells the class of modules `type(sys)` keeps working."""

    def __call__(cls, *arguments: Any, **options: Any) -> ModuleType:
        return ModuleType(*arguments, **options)

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, ModuleType)


class _Sys(ModuleType):
    def __getattr__(self, name: str) -> Any:
        # Having this method keeps the interpreter from reading the dict directly, past the properties.
        raise AttributeError(f"module 'sys' has no attribute {name!r}", name=name, obj=self)

    def __reduce__(self) -> tuple[Callable[[str], ModuleType], tuple[str]]:
        return importlib.import_module, ("sys",)


def _flush(stream: Any) -> None:
    with suppress(Exception):  # closed, or no stream at all
        call_user(stream.flush)


def _is_open(descriptor: int) -> bool:
    try:
        os.get_inheritable(descriptor)
    except OSError:
        return False
    return True
