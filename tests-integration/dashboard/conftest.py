from textwrap import dedent

import pytest

from harness.chromium import Chromium
from harness.dashboard import Dashboard, Page
from harness.project import PATIENCE
from repld_kernel.client import Client
from repld_kernel.client.aio import AsyncioConnection


@pytest.fixture(scope="package")
def chromium():
    with Chromium() as chromium:
        yield chromium


@pytest.fixture
def dashboard(project):
    with Dashboard(project, "--print") as dashboard:
        yield dashboard


@pytest.fixture(scope="module")
async def tab(chromium):
    """A module's tests take turns in it, since a new window costs more than most of them do."""
    async with Page(chromium) as tab:
        yield tab


@pytest.fixture
async def page(tab, dashboard):
    tab.problems.clear()
    await tab.resize(1200, 800)
    await tab.go(dashboard.link)
    yield tab
    assert not tab.problems


@pytest.fixture
async def run(project, monkeypatch):
    """Runs a cell in a kernel that is started for the test. No bridge is needed, which saves a second."""
    project.cli("start", check=0)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(project.runtime))
    client = Client(str(project.path), "command", name="tester", connection=AsyncioConnection)

    async def run(code, timeout=PATIENCE, **options):
        assert client.attach(), "a kernel started from here would be outside the sandbox"
        return await client.exec(dedent(code).strip(), timeout, **options)

    run.client = client
    yield run
    client.close()
