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
    import shutil  # late: most launches name no interpreter

    path = os.path.expanduser(named)
    found = shutil.which(os.path.join(path, "bin", "python") if os.path.isdir(path) else path)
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
