"""Installs packages as a user would, but with the real caches and at the project's fixed date."""

import os
import shutil
import subprocess
import sys
import tomllib
from functools import cache

from uv import find_uv_bin

from harness.pages import ROOT
from harness.project import unavailable

UV = find_uv_bin()
RESOLVED_AT = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["uv"]["exclude-newer"]


def run(*command, **options):
    """The output of a set-up command that must succeed."""
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    assert result.returncode == 0, f"{command} failed:\n{result.stdout}{result.stderr}"
    return result.stdout


def program(name):
    return shutil.which(name) or unavailable(f"{name} is not on PATH")


@cache
def uv_settings():
    """What uv needs in an environment whose home folder is a test's."""
    return {
        "UV_CACHE_DIR": run(UV, "cache", "dir").strip(),
        "UV_EXCLUDE_NEWER": RESOLVED_AT,
        "UV_PYTHON": sys.executable,
    }


def uv(*arguments, cwd=ROOT, **settings):
    ours = ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "PYTHONDONTWRITEBYTECODE")
    inherited = {name: value for name, value in os.environ.items() if name not in ours}
    return run(UV, *arguments, cwd=cwd, env=inherited | uv_settings() | settings)


def install_into(project, *requirements):
    """Install into the project's `.venv`, which is made on the kernels' Python if it is missing. Returns its Python."""
    python = project.path / ".venv/bin/python"
    if not python.exists():
        project.make_venv(project.env.get("REPLD_PYTHON", sys.executable))
    uv("pip", "install", "--python", python, *requirements)
    return python
