"""What the dashboard's browser view is told, when Chrome is well and when it is not."""

import os
import signal

import pytest

from browser.hurrying import shortened
from harness import eventually
from harness.chromium import Chromium
from repld_kernel.client import Client, run_blocking
from repld_kernel.protocol import browser as requests


@pytest.fixture
def ask(shared_agent, monkeypatch):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(shared_agent.project.runtime))
    client = Client(str(shared_agent.project.path), "dashboard")

    def ask(request):
        assert client.connected or client.attach()
        return run_blocking(client.request(request, wait=30))

    yield ask
    client.close()


async def test_a_watch_connects_and_names_its_tab_and_a_filter_searches_all_rows(browsing, ask, person, app):
    tab = await person.open(app.url + "/home")
    ask(requests.DisconnectBrowser())
    assert ask(requests.WatchTabs(glob=tab))["watch_labels"] == {tab: f'{app.url}/home "Home"'}
    await browsing.push(kind="browser_connect")
    await browsing.push('"Home"', kind="browser_watch")

    await person.js(tab, "fetch('/gone'); for (let n = 0; n < 150; n++) console.log(`row ${n}; password=x${n}yz`)")
    await eventually(lambda: ask(requests.GetConsole(target=tab, filter="row 149"))["rows"])
    assert len(ask(requests.GetConsole(target=tab, filter="LOG 17;"))["rows"]) == 2
    assert ask(requests.GetConsole(target=tab, filter="row"))["left_out"] == 50
    assert ask(requests.GetConsole(target=tab, filter="x17yz"))["rows"] == []
    (failed,) = await eventually(lambda: ask(requests.GetNetwork(target=tab, filter="failed get"))["rows"])
    assert failed["status"] == 404

    ask(requests.UnwatchTabs(glob=tab))
    await browsing.push('"Home"', kind="browser_unwatch")


async def test_a_crashed_tab_is_marked_until_it_is_reloaded(at, ask, person):
    agent = await at("/home")
    assert "has crashed" in (await agent.exec("await tab.cdp('Page.crash')")).text
    await eventually(lambda: any(page["crashed"] for page in ask(requests.GetBrowser())["pages"]))
    assert "(crashed)" in await agent.run("await browser.pages()")
    await agent.run("await tab.reload(); assert await tab.js('document.title') == 'Home'")
    assert "(crashed)" not in await agent.run("await browser.pages()")

    unattached = await person.open(await agent.value("OTHER + '/home'"))
    await person.call("Page.navigate", unattached, url="chrome://crash")
    await eventually(lambda: any(page["crashed"] for page in ask(requests.GetBrowser())["pages"]))
    await person.call("Page.reload", unattached)
    await eventually(lambda: not any(page["crashed"] for page in ask(requests.GetBrowser())["pages"]))


async def test_a_suspended_chrome_is_blamed_and_a_lost_one_is_no_disconnect(shared_agent, ask, app):
    agent = shared_agent
    with Chromium() as chromium:
        os.killpg(chromium.process.pid, signal.SIGSTOP)
        connecting = f"await browser.connect(profile={str(chromium.profile)!r})"
        assert (await agent.cancel(await agent.begin(connecting)))["cancelled"]
        async with shortened(agent, "HANDSHAKE_SECONDS", 0.2):
            assert "it is suspended or hung" in (await agent.exec(connecting)).text
        os.killpg(chromium.process.pid, signal.SIGCONT)

        await agent.run(f"await browser.connect({chromium.port}); tab = await browser.open('{app.url}/home')")
        await agent.run("await tab.pin()")
        os.killpg(chromium.process.pid, signal.SIGSTOP)
        for code in ("await tab.click('h1')", "await browser.pages()", "import asyncio; asyncio.run(tab.tree())"):
            task_id = await agent.begin(code)
            assert "interrupted" not in (await agent.task(task_id))["where"]
            assert (await agent.cancel(task_id))["cancelled"]

        state = ask(requests.GetBrowser())
        assert state["status"] == "unresponsive" and any(page["pinned"] for page in state["pages"])
        assert "it is suspended or hung" in (await agent.exec("await tab.js('1')")).text
        os.killpg(chromium.process.pid, signal.SIGCONT)
        await eventually(lambda: ask(requests.GetBrowser())["status"] == "connected")
    await agent.push(kind="browser_disconnect", reason="lost")
    assert ask(requests.GetBrowser())["status"] == "lost"
    assert ask(requests.DisconnectBrowser())["status"] == "disconnected"
