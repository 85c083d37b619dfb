"""Installs packages as a user would, but with the real caches and at the project's fixed date."""

import os
import shutil
import subprocess
import sys
import tomllib
from functools import cache

import pytest
from uv import find_uv_bin

from harness.pages import ROOT

UV = find_uv_bin()
RESOLVED_AT = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["uv"]["exclude-newer"]


def run(*command, **options):
    """The output of a set-up command that must succeed."""
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    assert result.returncode == 0, f"{command} failed:\n{result.stdout}{result.stderr}"
    return result.stdout


def program(name):
    """An installed program. Without it the test is skipped, or fails in CI."""
    return shutil.which(name) or (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not on PATH")


@cache
def uv_settings():
    """What uv needs in an environment whose home folder is a test's."""
    return {
        "UV_CACHE_DIR": run(UV, "cache", "dir").strip(),
        "UV_EXCLUDE_NEWER": RESOLVED_AT,
        "UV_PYTHON": sys.executable,
    }


def uv(*arguments, cwd=ROOT, **settings):
    ours = ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT")
    inherited = {name: value for name, value in os.environ.items() if name not in ours}
    return run(UV, *arguments, cwd=cwd, env=inherited | uv_settings() | settings)


def install_into(project, *requirements):
    """Install into the project's `.venv`, which is made on the kernels' Python if it is missing. Returns its Python."""
    python = project.path / ".venv/bin/python"
    if not python.exists():
        project.make_venv(project.env.get("REPLD_PYTHON", sys.executable))
    uv("pip", "install", "--python", python, *requirements)
    return python


def open_example(name, project):
    """Make `project` a copy of an example, with the `.venv` that its pyproject.toml asks for. Returns its page."""
    source = ROOT / "examples" / name
    leftovers = shutil.ignore_patterns(".venv", "uv.lock", "db.sqlite3", "inbox", "archive")
    shutil.copytree(source, project.path, ignore=leftovers, dirs_exist_ok=True)
    if (source / "pyproject.toml").exists():
        uv("sync", "--python", project.env.pop("REPLD_PYTHON", sys.executable), cwd=project.path)
    return source / "README.md"
