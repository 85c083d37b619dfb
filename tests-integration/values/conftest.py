from functools import partial

import pytest

from harness.installing import install_into


@pytest.fixture
def install(project):
    """Gives the project a `.venv` with these packages, and returns its Python."""
    return partial(install_into, project)
