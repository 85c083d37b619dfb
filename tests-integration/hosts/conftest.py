import pytest

from harness.hosts.sandbox import Sandbox


@pytest.fixture
def sandbox(project):
    sandbox = Sandbox(project)
    yield sandbox
    sandbox.close()
