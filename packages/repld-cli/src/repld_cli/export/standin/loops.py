"""The event loop, and the jobs that are deferred to it."""

from __future__ import annotations

from collections.abc import Callable, Coroutine
from typing import Any

from repld_cli.export.standin.variables import Variables


class Loops(Variables):
    def own_loop(self) -> None:
        """One event loop serves all cells. Between those that await, a thread keeps it turning."""
        import asyncio

        self.loop = asyncio.new_event_loop()
        self.turner: Any = None

    def share_loop(self) -> None:
        import asyncio

        self.loop = asyncio.get_running_loop()

    def turn(self) -> None:
        import threading

        if not self.loop.is_running() and not self.turner:
            self.turner = threading.Thread(target=self.loop.run_forever, daemon=True)
            self.turner.start()

    def run(self, cell: Coroutine[Any, Any, Any]) -> None:
        """Run a cell that awaits, on this thread. The context variables that it sets last."""
        import asyncio
        import contextvars

        if self.turner:
            self.loop.call_soon_threadsafe(self.loop.stop)
            self.turner = self.turner.join()
        context = contextvars.copy_context()
        self.loop.run_until_complete(self.loop.create_task(cell, context=context))
        for variable, value in context.items():
            variable.set(value)
        if getattr(self, "jobs", None) and asyncio.all_tasks(self.loop):
            self.turn()

    def evaluate(self, code: str) -> Any:
        """Run a cell that would mean something else inside a function, or under this file's future import."""
        import ast

        return eval(compile(code, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True), self.names)

    async def evaluate_on_loop(self, code: str) -> None:
        if coroutine := self.evaluate(code):
            await coroutine

    def allow_inner_loops(self) -> None:
        """Jupyter runs every cell in an event loop, where starting another fails. So that one gets a thread."""
        import asyncio
        import concurrent.futures

        run, complete = asyncio.run, asyncio.BaseEventLoop.run_until_complete

        def beside(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
            try:
                asyncio.get_running_loop()
            except RuntimeError:
                pass
            else:
                with concurrent.futures.ThreadPoolExecutor(1) as pool:
                    return pool.submit(function, *args, **options).result()
            return function(*args, **options)

        def run_until_complete(loop: Any, work: Any) -> Any:
            return beside(run, asyncio.wait_for(work, None)) if loop.is_running() else beside(complete, loop, work)

        vars(asyncio)["run"] = lambda *args, **options: beside(run, *args, **options)
        asyncio.BaseEventLoop.run_until_complete = run_until_complete  # type: ignore[method-assign, assignment]

    def expect(self, *jobs: str | None) -> None:
        """The ids of the jobs that the next cell defers. One that never finished is None, and is not started."""
        self.expected = list(jobs)

    def defer(self, coro: Any, label: str | None = None) -> str | None:
        import asyncio
        import inspect
        import traceback

        self.jobs: dict[str, Any] = getattr(self, "jobs", {})
        job = self.expected.pop(0) if getattr(self, "expected", None) else f"job{len(self.jobs)}"

        async def work() -> None:
            try:
                value = coro if inspect.isawaitable(coro) else await asyncio.to_thread(coro)
                self.names[f"_{job}"] = await value if inspect.isawaitable(value) else value
            except Exception:
                traceback.print_exc()

        if job is not None:
            self.jobs[job] = asyncio.run_coroutine_threadsafe(work(), self.loop)
            self.turn()
        elif inspect.iscoroutine(coro):
            coro.close()
        return job

    async def finish(self, *jobs: str) -> None:
        """Wait for the jobs that had ended by this point."""
        import asyncio

        for job in getattr(self, "jobs", {}).keys() & jobs:
            await asyncio.wrap_future(self.jobs[job])
