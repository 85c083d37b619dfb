import json
import os
import shlex
import signal
import socket
from contextlib import suppress

import pytest

from harness import eventually
from harness.chromium import QUIET_FLAGS, Chromium, chromium_program
from repld_kernel.client import Client, run_blocking
from repld_kernel.errors import RepldError
from repld_kernel.protocol import browser as requests


async def test_nothing_loads_before_first_use_and_no_browser_is_a_clear_error(kernel, app):
    loaded = "sorted(name for name in __import__('sys').modules if 'websockets' in name or '.browser.' in name)"
    assert await kernel.value(f"[browser.tabs, {loaded}]") == [[], ["repld_kernel.browser.errors"]]

    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for port in (deaf.getsockname()[1], app.server_port):
            text = (await kernel.exec(f"await browser.connect({port})")).text
            assert f"at 127.0.0.1:{port}. Run `repld browser`" in text
    assert "from 1 to 65535" in (await kernel.exec("await browser.connect(70000)")).text
    assert "no readable DevToolsActivePort" in (await kernel.exec("await browser.connect(profile='.')")).text


async def test_the_projects_modules_proxy_and_logging_leave_the_connection_alone(project, chromium, app):
    site = project.make_venv()
    (site / "websockets.py").write_text("version = 'old'")
    project.write("secrets.py", "KEY = 'theirs'")
    project.write("email.py", "KEY = 'theirs'")
    project.env |= {"REPLD_CHROME_PORT": str(chromium.port), "no_proxy": "", "NO_PROXY": ""}
    project.env |= {
        f"{kind}_proxy": app.url.replace("myapp.com.test", "127.0.0.1") for kind in ("http", "https", "ws", "all")
    }
    code = f"""
import logging, secrets, sys
logging.basicConfig(level="DEBUG")
tab = await browser.open("{app.url}/home")
assert "websockets" not in sys.modules
import email, secrets, websockets
print((await tab.fetch("/api/token"))["status"], websockets.version, secrets.KEY, email.KEY)
"""
    output = project.cli("exec", code, check=0)
    assert "200 old theirs theirs" in output.stdout and "Target." not in output.stdout + output.stderr


async def test_a_browser_that_dies_is_reported_and_stays_the_choice(kernel, app):
    with Chromium() as doomed:
        await kernel.run(f"""
            await browser.connect(profile={str(doomed.profile)!r})
            tab = await browser.open("{app.url}/home")
            await tab.pin()
        """)
        waiting = await kernel.begin("await tab.js('new Promise(() => {})')")
    assert (await kernel.finished(waiting))["state"] == "failed"
    await kernel.push(kind="browser_disconnect")
    await kernel.push(kind="pin_lost")
    assert str(doomed.profile) in (await kernel.exec("await browser.pages()")).text


async def test_a_client_drives_the_panel_and_the_agent_hears_of_it(kernel, chromium, person, app, monkeypatch):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(kernel.project.runtime))
    client = Client(str(kernel.project.path), "dashboard")
    assert client.attach()

    def ask(request):
        return run_blocking(client.request(request, wait=30))

    assert ask(requests.GetBrowser())["status"] == "disconnected"
    assert not await kernel.value("'repld_kernel.browser.driver' in __import__('sys').modules")
    tab = await person.open(f"{app.url}/login?token=private")
    assert ask(requests.ConnectBrowser(port=chromium.port))["address"] == f"127.0.0.1:{chromium.port}"
    with pytest.raises(RepldError, match="Watch it first"):
        ask(requests.GetConsole(target=tab))
    state = ask(requests.WatchTabs(glob=tab))
    assert [(page["target"], page["title"]) for page in state["pages"] if page["attached"]] == [(tab, "Login")]

    await person.js(tab, "console.warn('password=private'); fetch('/api/token?api_key=private')")
    network = await eventually(lambda: ask(requests.GetNetwork(target=tab))["rows"])
    console = ask(requests.GetConsole(target=tab))["rows"]
    assert set(network[0]) == set(requests.NetworkRow.__annotations__)
    assert set(console[-1]) == set(requests.ConsoleRow.__annotations__)
    assert "password=***" in json.dumps(console) and "private" not in json.dumps([state, network, console])

    assert ask(requests.UnwatchTabs(glob=tab))["watches"] == []
    assert not ask(requests.DisconnectBrowser())["connected"]
    kinds = [push.meta["kind"] for push in await kernel.pushes_so_far()]
    assert kinds == ["browser_connect", "browser_watch", "browser_unwatch", "browser_disconnect"]
    client.close()


@pytest.fixture
def installed_chrome(project):
    """Puts first on PATH a `google-chrome` that keeps off the network, and ends what that starts."""
    pids = project.sandbox / "pids"
    command = shlex.join([chromium_program(), *QUIET_FLAGS])
    shim = project.write("bin/google-chrome", f'#!/bin/sh\necho $$ >> {pids}\nexec {command} "$@"\n')
    shim.chmod(0o755)
    project.env |= {"PATH": f"{shim.parent}:{project.env['PATH']}", "TMPDIR": str(project.sandbox)}
    yield
    for pid in pids.read_text().split() if pids.exists() else ():
        with suppress(ProcessLookupError):
            os.killpg(int(pid), signal.SIGKILL)


def test_the_command_starts_one_browser_whose_profile_lasts(project, installed_chrome, app):
    profile = project.home / ".local/share/repld/chrome"
    visit = f"await browser.connect(profile='{profile}'); tab = await browser.open('{app.url}/home')\n"

    started = project.cli("browser", "--headless", check=0).stdout
    port = (profile / "DevToolsActivePort").read_text().split()[0]
    assert f"Started a browser at 127.0.0.1:{port}" in started
    assert f"already running at 127.0.0.1:{port}" in project.cli("browser", "--headless", check=0).stdout
    project.cli("exec", visit + "await tab.js('document.cookie = `kept=yes; max-age=999`')", check=0)

    assert "Closed" in project.cli("browser", "--stop", check=0).stdout
    assert "not running" in project.cli("browser", "--stop", check=0).stdout
    project.cli("browser", "--headless", check=0)
    assert "kept=yes" in project.cli("exec", visit + "print(await tab.js('document.cookie'))", check=0).stdout
