"""The rest of repld's functions, and its changes to libraries."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from repld_cli.export.standin.loops import Loops


class Functions(Loops):
    def provide(self, built_in: Iterable[str], others: Iterable[str] = ()) -> None:
        """Offer these methods as repld does, unless this runs in a real kernel."""
        import sys
        import types

        if "repld_kernel.boot" not in sys.modules:
            module = sys.modules["repld"] = types.ModuleType("repld")
            vars(module).update({name: getattr(self, name) for name in (*built_in, *others)})
            self.names.update({name: getattr(module, name) for name in built_in}, repld=module)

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

    def drop_arguments(self) -> None:
        """A kernel has none, and Jupyter's would trip a parser."""
        import sys

        del sys.argv[1:]

    def note_streams(self) -> None:
        import sys

        self.streams = sys.stdout, sys.stderr

    def end_redirects(self) -> None:
        """In the kernel, a redirect ends with its cell."""
        import sys

        sys.stdout, sys.stderr = self.streams

    def skip_breakpoints(self) -> None:
        import sys

        if "repld_kernel.boot" not in sys.modules:
            sys.breakpointhook = lambda *args, **options: None
