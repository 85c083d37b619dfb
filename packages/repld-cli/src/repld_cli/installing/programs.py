"""The command by which a host can start this repld, tomorrow and with another PATH."""

from __future__ import annotations

import shlex
import shutil
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

from repld_gist.folders import xdg_folder
from repld_kernel.errors import RepldError

_PATIENCE = 300
_ORIGIN = "copied-from"


class Program:
    """`uvx` builds its environment in a cache, which may be cleared at any time, so hosts get a copy of it.

    Asking `uvx` again would need the network, and might find other packages under the same names.
    """

    def __init__(self) -> None:
        self.copy: Path | None = None
        packages = Path(str(metadata.distribution("repld-cli").locate_file(""))).resolve()
        self._environment = next((folder for folder in packages.parents if (folder / "pyvenv.cfg").exists()), packages)
        if any((folder / "CACHEDIR.TAG").exists() for folder in self._environment.parents):
            self.copy = Path(xdg_folder("XDG_DATA_HOME", "~/.local/share"), "repld", "environment")

    def command(self) -> list[str]:
        python = self.copy / "bin/python" if self.copy else Path(sys.executable)
        script = python.with_name("repld")
        # A copied script may still name the cache's interpreter.
        return [str(script)] if not self.copy and script.exists() else [str(python), "-P", "-m", "repld_cli"]

    def try_out(self) -> None:
        """This also compiles what the bridge imports. Otherwise a start takes too long for some hosts."""
        run_quietly("env", "-u", "PYTHONDONTWRITEBYTECODE", *self.command(), "bridge", "--help")

    def needs_copying(self) -> bool:
        if self.copy is None:
            return False
        origin = self.copy / _ORIGIN
        return not origin.exists() or origin.read_bytes() != bytes(self._environment)

    def make_copy(self) -> None:
        assert self.copy is not None
        self.copy.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.copy.parent) as drafts:
            draft = shutil.copytree(self._environment, Path(drafts, "new"), symlinks=True)
            (draft / _ORIGIN).write_bytes(bytes(self._environment))
            if self.copy.exists():
                self.copy.rename(Path(drafts, "old"))
            draft.rename(self.copy)


def run_quietly(*command: str) -> None:
    """Its output is shown only if it fails."""
    try:
        ran = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE)
    except subprocess.TimeoutExpired:
        raise RepldError(f"`{shlex.join(command)}` did not end in {_PATIENCE} s.") from None
    if ran.returncode:
        output = (ran.stdout + ran.stderr).decode(errors="replace").strip()
        raise RepldError(f"`{shlex.join(command)}` failed:\n{output}")
