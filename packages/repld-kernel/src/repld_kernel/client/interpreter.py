"""Decides which Python runs a project's kernel."""

from __future__ import annotations

import os
import sys

from repld_kernel.errors import RepldError


def named_python(named: str | None) -> str | None:
    """The interpreter that `named` or REPLD_PYTHON asks for: a path, an environment's folder or a command."""
    named = named or os.environ.get("REPLD_PYTHON")
    if not named:
        return None
    path = os.path.expanduser(named)
    path = os.path.join(path, "bin", "python") if os.path.isdir(path) else path
    # Not `shutil.which`, whose import would slow every command of someone who sets REPLD_PYTHON.
    places = [path] if os.sep in path else [os.path.join(folder, path) for folder in os.get_exec_path()]
    found = next((each for each in places if os.path.isfile(each) and os.access(each, os.X_OK)), None)
    if found is None:
        raise RepldError(f"There is no Python at {named!r}. Check --python and REPLD_PYTHON.")
    return os.path.abspath(found)


def default_python(project: str) -> str:
    """The project's `.venv`, else an active environment, else repld's own interpreter."""
    own = os.path.realpath(sys.prefix)
    active = [os.environ.get(name) for name in ("VIRTUAL_ENV", "CONDA_PREFIX")]
    for prefix in (f"{project}/.venv", *(each for each in active if each and os.path.realpath(each) != own)):
        python = os.path.abspath(f"{prefix}/bin/python")
        if os.path.exists(python):
            return python
        if os.path.lexists(python):
            raise RepldError(f"{python} points to a Python that is gone. Recreate that environment, or pass --python.")
    return sys.executable
