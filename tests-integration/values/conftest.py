import sys

import pytest

from harness.installing import uv


@pytest.fixture
def install(project):
    """Gives the project a `.venv` with these packages, and returns its Python."""

    def install(*packages):
        if not (project.path / ".venv").exists():
            project.make_venv(project.env.get("REPLD_PYTHON", sys.executable))
        python = project.path / ".venv/bin/python"
        uv("pip", "install", "--python", python, *packages)
        return python

    return install
