"""The Browser view, connected to the Chromium that also shows it."""

import signal
import socket
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness.chromium import Chromium
from harness.dashboard import Page

APP = """
<title>Shop &lt;b id=injected&gt;</title>
<script>
  function work() {
    console.error("<b id=injected>broken", {error: {message: "deep inside"}});
    for (let n = 0; n < 120; n++) console.log("filler", n);
    return fetch("/missing?access_token=hunter2hunter2").then((response) => response.status);
  }
</script>
"""


@pytest.fixture
def app(project):
    project.write("site/index.html", APP)
    handler = partial(SimpleHTTPRequestHandler, directory=project.path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://shop.test:{server.server_port}/"
        server.shutdown()


async def test_its_four_actions_reach_the_agent_and_it_lists_a_tabs_traffic(agent, page, chromium, app):
    await page.click("#tab-browser")
    await page.shows("#browser-status", "needs a running kernel")
    await agent.run("1")
    await page.shows("#browser-status", "Not connected")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        await page.fill("#connect input", str(deaf.getsockname()[1]))
        await page.shows(".toast", str(deaf.getsockname()[1]))

    await page.fill("#connect input", str(chromium.port))
    await agent.push(kind="browser_connect")
    await page.shows("#browser-status", f"127.0.0.1:{chromium.port}")

    async with Page(chromium) as shop:
        await shop.cdp("Page.navigate", url=app)
        await page.shows("#pages li", "Shop <b id=injected>")
        await page.lacks("#logs-section")
        await page.fill("#watch input", "*shop.test*")
        await agent.push("*shop.test*", kind="browser_watch")
        assert "Shop" in await page.shows("#pages li", "attached")
        assert await shop.js("work()") == 404
        await page.shows("#console .note", "older messages not shown")
        await page.filter("INSIDE error")
        await page.shows_only("#console li", "<b id=injected>broken")
        await page.shows("#console li", "deep inside")
        await page.shows("#network .note", "none matches")
        await page.filter("failed missing")
        await page.shows("#network li:has(.failed)", f"GET {app}missing")
        assert "hunter2" not in await page.js("document.body.innerText")
        assert await page.js("$('#injected')") is None
        await page.resize(390, 800)
        assert await page.js("(url => url.clientWidth > 300 && url.scrollHeight <= url.clientHeight)($('.address'))")
        await page.filter("")

        await page.click("#watches button")
        await agent.push("*shop.test*", kind="browser_unwatch")
        await page.lacks("#watches button")
        await page.click("#pages [aria-label^='Watch Shop']")
        await page.shows("#pages li", "Unwatch")
        await page.shows(".chip", "Shop")

    await page.click("#disconnect")
    await agent.push(kind="browser_disconnect")
    await page.shows("#browser-status", "Not connected")
    await page.click("#tab-events")
    assert "page-content" not in await page.shows(".event", "Its tabs")


async def test_it_tells_a_suspended_chrome_a_crashed_tab_and_a_lost_connection_apart(run, page):
    with Chromium() as watched:
        await run(f"await browser.connect({watched.port})\nfirst = await browser.open('data:,one')")
        await run("second = await browser.open('data:,two')")
        await page.click("#tab-browser")
        await page.shows_only("#pages .good", "attached", "attached")
        await page.js("$('#pages input:enabled:not(:checked)').click()")
        chosen = await page.js("$('#pages :checked').value")
        await page.reload()
        assert await page.until("$('#pages :checked')?.value") == chosen

        await run("import contextlib\nwith contextlib.suppress(Exception): await first.cdp('Page.crash')", timeout=0)
        await page.shows_only("#pages .failed", "crashed")
        await page.shows_only("#pages .good", "attached")
        watched.process.send_signal(signal.SIGSTOP)
        assert "kernel" not in await page.shows("#browser-status", "is not answering")
    await page.shows("#browser-status", "was lost")
