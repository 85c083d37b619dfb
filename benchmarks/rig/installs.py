"""Throwaway environments for the programs that are measured."""

from __future__ import annotations

import subprocess
from dataclasses import dataclass
from pathlib import Path

from uv import find_uv_bin

CHECKOUT = Path(__file__).resolve().parents[2]


def uv(*arguments: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run([find_uv_bin(), *arguments], check=True, stdout=subprocess.PIPE, text=True, cwd=cwd).stdout


@dataclass(frozen=True)
class Install:
    """A virtual environment that holds one of the programs being measured."""

    name: str
    folder: Path

    @classmethod
    def create(cls, name: str, parent: Path, python: str, *requirements: str | Path) -> Install:
        uv("venv", "--quiet", "--no-project", "--python", python, parent / name, cwd=parent)
        uv("pip", "install", "--quiet", "--compile-bytecode", "--python", parent / name, *requirements, cwd=parent)
        return cls(name, parent / name)

    @classmethod
    def of_checkout(cls, parent: Path, python: str, *libraries: str) -> Install:
        uv("build", "--quiet", "--wheel", "--all-packages", "--out-dir", parent / "wheels", cwd=CHECKOUT)
        return cls.create("repld", parent, python, *(parent / "wheels").glob("*.whl"), *libraries)

    @classmethod
    def of_peer(cls, parent: Path, python: str) -> Install:
        return cls.create("repld-tool", parent, python, "repld-tool[all]==0.17.3")

    def program(self, name: str) -> str:
        return str(self.folder / "bin" / name)
