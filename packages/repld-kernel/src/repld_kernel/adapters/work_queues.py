"""A thread that has outlived its cell works for the task that last fed its queue.

asyncio's queues are left alone, since each `await` of one would take a third longer.
"""

from __future__ import annotations

import functools
import queue
from contextvars import ContextVar
from typing import Any
from weakref import WeakKeyDictionary

from repld_kernel.importing.patching import after_import
from repld_kernel.tasks.task import Task, current_task

_feeders: WeakKeyDictionary[object, Task] = WeakKeyDictionary()
_served: ContextVar[Task | None] = ContextVar("repld_served", default=None)


def install() -> None:
    _adapt(queue.Queue, "put", "get")
    simple = type("SimpleQueue", (queue.SimpleQueue,), {"__module__": "queue"})  # a C class cannot be changed
    _adapt(simple, "put", "get")
    _adapt(simple, "put_nowait", "get_nowait")
    queue.SimpleQueue = simple  # type: ignore[assignment, misc]
    after_import({"multiprocessing.queues": lambda module: _adapt(module.SimpleQueue, "put", "get")})


def _adapt(kind: type, put_name: str, get_name: str) -> None:
    put_item, get_item = getattr(kind, put_name), getattr(kind, get_name)

    @functools.wraps(put_item)
    def put(self: Any, *args: Any, **options: Any) -> Any:
        task = current_task.get()
        # Libraries keep idle connections in a LifoQueue, and taking one is no work for whoever put it back.
        if task is not None and self.__hash__ and not isinstance(self, queue.LifoQueue):
            _feeders[self] = task
        return put_item(self, *args, **options)

    @functools.wraps(get_item)
    def get(self: Any, *args: Any, **options: Any) -> Any:
        item = get_item(self, *args, **options)
        task = current_task.get()
        is_free = task is None or task.done or task is _served.get()
        if is_free and self.__hash__ and (feeder := _feeders.get(self)):
            current_task.set(feeder)
            _served.set(feeder)
        return item

    setattr(kind, put_name, put)
    setattr(kind, get_name, get)
