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


@pytest.fixture
async def page(chromium, dashboard):
    async with Page(chromium) as page:
        await page.go(dashboard.link)
        yield page
    assert not page.problems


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
