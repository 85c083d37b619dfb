import pytest
from websockets.asyncio.client import connect

from browser.person import Person
from browser.webapp import WebApp
from harness.chromium import Chromium


@pytest.fixture(scope="session")
def chromium():
    with Chromium() as chromium:
        yield chromium


@pytest.fixture(scope="module")
def app():
    app = WebApp()
    yield app
    app.close()


@pytest.fixture
async def person(chromium):
    async with connect(chromium.websocket_url, proxy=None, max_size=None, max_queue=None) as socket:
        yield Person(socket)


@pytest.fixture
async def browsing(shared_agent, chromium, app, person):
    """An agent whose kernel is connected to the tests' browser, in which only a blank tab is open."""
    await person.close_all()
    await shared_agent.run(f"APP, OTHER = {app.url!r}, {app.other_site!r}; await browser.connect({chromium.port})")
    await shared_agent.pushes_so_far()
    shared_agent.pushes.clear()
    yield shared_agent
    await shared_agent.run("await browser.disconnect()")
    await person.call("Storage.clearCookies")
    await person.close_all()


@pytest.fixture
def at(browsing):
    """Opens a page of the app as `tab`, and gives the agent."""

    async def at(path):
        await browsing.run(f"tab = await browser.open(APP + {path!r})")
        return browsing

    return at
