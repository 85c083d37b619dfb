"""What an export carries in place of the kernel. `prelude` copies out the methods that the cells need.

The class ends up among the cells' variables, any of which may be called `os` or `asyncio`. So each method imports
what it uses, and only from the standard library.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable
from typing import Any


class _Kernel:
    """Stands in for repld's kernel."""

    def __init__(self, names: dict[str, Any], project: str, folders: Iterable[str] = ()) -> None:
        import os
        import sys

        self.names, self.folders = names, [project, *folders]
        if os.path.isdir(project):
            os.chdir(project)
        sys.path[:] = dict.fromkeys([project, *sys.path, *folders])

    def provide(self, built_in: Iterable[str], others: Iterable[str] = ()) -> None:
        """Offer these methods as repld does, unless this runs in a real kernel."""
        import sys
        import types

        if "repld_kernel.boot" not in sys.modules:
            module = sys.modules["repld"] = types.ModuleType("repld")
            vars(module).update({name: getattr(self, name) for name in (*built_in, *others)})
            self.names.update({name: getattr(module, name) for name in built_in}, repld=module)

    def keep(self, cell: int, value: Any) -> Any:
        """Bind a cell's value as the kernel did."""
        if "get_ipython" in self.names:  # which would bind the same names by its own numbers
            self.names["get_ipython"]().displayhook.cache_size = 0
        if value is not None:
            self.values: list[Any] = [value, *getattr(self, "values", [])[:2]]
            self.names.update(zip((f"_{cell}", "_", "__", "___"), [value, *self.values], strict=False))
        return value

    def fails(self, expected: str) -> Any:
        """Run a statement again for what it did before it failed."""
        import contextlib
        import sys

        @contextlib.contextmanager
        def guard() -> Any:
            try:
                yield
            except BaseException as error:
                if type(error).__name__ != expected:
                    raise
                print(f"As in the kernel, {expected}: {error}", file=sys.stderr)
            else:
                print(f"No {expected} this time, so later results may differ from the kernel's.", file=sys.stderr)

        return guard()

    def note_start(self) -> None:
        import os

        self.fresh = dict(self.names), dict(os.environ), os.getcwd()

    def restart(self) -> None:
        """Forget the variables, the project's modules, and changes to the environment."""
        import os
        import sys

        names, environment, folder = self.fresh
        self.left_folder = os.getcwd()
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        for name, module in list(sys.modules.items()):
            path = str(getattr(module, "__dict__", {}).get("__file__"))
            installed = "-packages/" in path or path.startswith(os.path.dirname(os.__file__))
            ours = path.startswith(self.folders[0] + "/") or os.path.dirname(path) in self.folders
            if ours and not installed and name != "__main__":
                del sys.modules[name]
        vars(self).pop("values", None)
        self.left = {name: self.names.pop(name) for name in self.names.keys() - names.keys()}
        self.names.update(names)

    def carry_over(self) -> None:
        """The restart kept the variables."""
        import os

        self.restore()
        os.chdir(self.left_folder)

    def checkpoint(self, name: str, only: Iterable[str] | None = None) -> None:
        variables = {key: value for key, value in self.names.items() if key not in self.fresh[0] and key[0] != "_"}
        self.saved: dict[str, Any] = getattr(self, "saved", {}) | {name: self.copies(variables, only)}

    def restore(self, name: str | None = None, only: Iterable[str] | None = None) -> None:
        variables = getattr(self, "left", None) if name is None else getattr(self, "saved", {}).get(name)
        if variables is None:
            raise RuntimeError("This restores variables that no cell of this export made.")
        self.names.update(self.copies(variables, only))

    def copies(self, variables: dict[str, Any], only: Iterable[str] | None) -> dict[str, Any]:
        import contextlib
        import copy
        import importlib
        import types

        wanted = variables if only is None else [only] if isinstance(only, str) else only
        copied = {name: variables[name] for name in wanted}
        memo: dict[int, Any] = {}
        for name, value in copied.items():
            with contextlib.suppress(Exception):  # a connection or a lock is kept as it is
                is_module = isinstance(value, types.ModuleType)
                copied[name] = importlib.import_module(value.__name__) if is_module else copy.deepcopy(value, memo)
        return copied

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

    def run(self, cell: Awaitable[Any]) -> None:
        """Run a cell that awaits, on this thread."""
        import asyncio

        if self.turner:
            self.loop.call_soon_threadsafe(self.loop.stop)
            self.turner = self.turner.join()
        self.loop.run_until_complete(cell)
        if getattr(self, "jobs", None) and asyncio.all_tasks(self.loop):
            self.turn()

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

    def fork_workers(self) -> None:
        """As in the kernel. A worker that is spawned would run this whole file again."""
        import multiprocessing
        import sys

        if sys.platform == "linux":
            multiprocessing.set_start_method("fork", force=True)

    def save_closed_figures(self) -> None:
        """As in the kernel, `plt.savefig` with no figure open saves the last one."""
        import importlib

        pyplot: Any = importlib.import_module("matplotlib.pyplot")
        figure, save, last = pyplot.figure, pyplot.savefig, [pyplot]

        def remember(*args: Any, **options: Any) -> Any:
            last[0] = figure(*args, **options)
            return last[0]

        def savefig(*args: Any, **options: Any) -> Any:
            return (save if pyplot.get_fignums() or last[0] is pyplot else last[0].savefig)(*args, **options)

        vars(pyplot).update(figure=remember, savefig=savefig)

    def close_figures(self) -> None:
        """The kernel closed those that it had shown."""
        import sys

        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close("all")

    def skip_breakpoints(self) -> None:
        import sys

        if "repld_kernel.boot" not in sys.modules:
            sys.breakpointhook = lambda *args, **options: None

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

    @property
    def every(self) -> Any:
        """Tickers do not tick."""

        def every(*args: Any, **options: Any) -> Any:
            def decorate(function: Any) -> Any:
                getattr(function, "__dict__", {})["cancel"] = lambda: None
                return function

            return decorate

        vars(every).update(list=list, cancel_all=lambda: None)
        return every

    @property
    def browser(self) -> Any:
        class Browser:
            def __getattr__(self, name: str) -> Any:
                raise AttributeError("The browser needs a kernel. Export a script, and run `repld exec < FILE`.")

        return Browser()

    async def ask(self, prompt: str, *, default: str | None = None, secret: bool = False, **options: Any) -> str:
        """A person has to answer again. With nobody there, this raises."""
        import getpass

        return (getpass.getpass if secret else input)(f"{prompt} ") or default or ""

    async def choose(self, prompt: str, options: Iterable[str], **others: Any) -> str:
        listed = list(options)
        while (answer := await self.ask(f"{prompt} ({' / '.join(listed)})")) not in listed:
            pass
        return answer

    async def confirm(self, prompt: str, **options: Any) -> bool:
        return await self.choose(prompt, ["yes", "no"]) == "yes"

    def notify(self, content: object, /, **meta: object) -> None:
        import sys

        print(content, file=sys.stderr)

    def display(self, *values: object) -> None:
        import builtins

        for value in values:
            getattr(builtins, "display", lambda value: print(repr(value)))(value)

    def no_display(self, value: Any) -> Any:
        return value

    def state(self, *args: Any, **options: Any) -> None:
        """This only looks at the kernel, or steers it."""

    history = help = resume = step = state
