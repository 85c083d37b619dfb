"""Adopts a project's `.venv` that appears while the kernel is running."""

from __future__ import annotations

import importlib
import os
import site
import sys
import threading

from repld_kernel.control.thread import spawn
from repld_kernel.handle import Kernel


def lead_path(venv: str) -> None:
    """Make child processes find the environment's programs first."""
    os.environ["VIRTUAL_ENV"] = venv
    os.environ["PATH"] = os.pathsep.join([f"{venv}/bin", os.environ.get("PATH", os.defpath)])


def install(kernel: Kernel) -> None:
    # Only a .venv that appears later needs watching. The launcher has used an existing one, or said it is too old.
    if not os.path.exists(f"{kernel.project}/.venv/bin/python"):
        watcher = VenvWatcher(kernel)
        kernel.hooks.before_code.append(lambda task: watcher.adopt())
        kernel.repeat(1.0, watcher.look)


class VenvWatcher:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._venv = os.path.join(kernel.project, ".venv")
        self._python = f"{self._venv}/bin/python"
        self._adopting = threading.Lock()
        self._decided = False

    def look(self) -> None:
        # Adoption runs .pth files, which are user code.
        if not self._decided and os.path.exists(self._python):
            spawn(self.adopt)

    def adopt(self) -> None:
        if self._decided or not os.access(self._python, os.X_OK):
            return
        with self._adopting:
            found = [] if self._decided or not os.path.isdir(f"{self._venv}/lib") else os.listdir(f"{self._venv}/lib")
            theirs = next((name for name in found if os.path.isdir(f"{self._venv}/lib/{name}/site-packages")), None)
            if theirs is None:
                return
            ours = os.path.basename(os.path.dirname(os.__file__))
            if theirs == ours:
                self._put_first(f"{self._venv}/lib/{ours}/site-packages")
                content = f"Adopted {self._venv}: its packages can be imported now. Modules already imported stay."
            else:
                content = f"{self._venv} has {theirs}, but the kernel runs {ours}. Restart the kernel to switch to it."
            self._decided = True
        self._kernel.emit("venv", content, {"adopted": str(theirs == ours).lower()})

    def _put_first(self, packages: str) -> None:
        before = list(sys.path)
        site.addsitedir(packages)
        added = [entry for entry in sys.path if entry not in before]
        position = next((n for n, entry in enumerate(before) if entry.endswith("-packages")), len(before))
        sys.path[:] = [*before[:position], *added, *before[position:]]
        sys.executable = self._python
        lead_path(self._venv)
        importlib.invalidate_caches()
