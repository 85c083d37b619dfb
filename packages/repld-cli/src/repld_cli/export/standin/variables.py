"""The cells' variables: their values, failures, restarts and checkpoints."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any


class Variables:
    def __init__(self, names: dict[str, Any], project: str, folders: Iterable[str] = ()) -> None:
        import os
        import sys

        self.names, self.folders = names, [project, *folders]
        if os.path.isdir(project):
            os.chdir(project)
        sys.path[:] = dict.fromkeys([project, *sys.path, *folders])

    def load_variables(self, path: str, names: Iterable[str]) -> None:
        """The kernel had these from the project's env-file."""
        import importlib.util
        import os

        if missing := [name for name in names if name not in os.environ]:
            if not (os.path.isfile(path) and importlib.util.find_spec("dotenv")):
                raise RuntimeError(f"Set {', '.join(missing)}, or install python-dotenv to read them from {path}.")
            importlib.import_module("dotenv").load_dotenv(path, encoding="utf-8-sig")

    def secret(self, name: str) -> str:
        """It was written into a cell, and is kept out of this file. `repld log` shows it."""
        import getpass
        import os

        self.secrets: dict[str, str] = getattr(self, "secrets", {})
        if name not in self.secrets:
            self.secrets[name] = os.environ[name] if name in os.environ else getpass.getpass(f"{name}: ")
        return self.secrets[name]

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
            raise RuntimeError("No cell of this export saved these variables. Run it with `repld exec < FILE`.")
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
