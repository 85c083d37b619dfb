"""What the kernel holds and waits for, its restart, and its named siblings."""

import json
import os
import signal


async def test_it_shows_queues_pauses_stale_code_sizes_and_saves(run, page, project):
    project.write("prices.py", "RATE = 1\n")
    await run("import asyncio, prices, repld\nblob = bytes(3 << 20)\nrepld.checkpoint('early')")
    await page.shows("#checkpoints li", "early")
    assert "cell 1 · tester" in await page.shows(".variable", "3.0 MB")
    await page.shows("#variables li", "Imports: asyncio, prices")
    await page.shows("#memory", "MB used")
    await page.shows("#saved", "No autosave yet")

    project.write("prices.py", "RATE = 2\nopen('effect', 'w')\n")
    await page.shows("#stale li", "prices.py is reloaded before the next cell")
    await run("await asyncio.sleep(600); total = prices.RATE", timeout=0)
    await page.shows("#reloads li", "prices.py")
    await page.shows(".cell .note", "reloaded prices.py")
    await page.shows("#stale li", "open('effect'")

    await run("total + 1", timeout=0)
    for place in (".cell[data-state=queued]", "#tasks .held"):
        assert "queued" in await page.shows(place, "waiting for cell 2, which")
    await run("def job():\n    breakpoint()\n    return 1\njob()", timeout=0, now=True)
    await page.shows(".cell[data-state=paused] .where", "line 2: breakpoint()")
    await page.shows("#state", "Paused")


async def test_it_restarts_after_asking_and_switches_kernels(run, page, dashboard, project):
    await run("kept = 41; every(60)(lambda: None)")
    await page.shows("#tickers .task")
    await page.lacks("#tasks .task")
    pid = run.client.info["pid"]
    await page.click("#restart")
    await page.shows("dialog", "This stops 1 ticker.")
    await page.key("Enter")
    await page.lacks("dialog")

    await page.click("#restart")
    await run("import asyncio; defer(asyncio.sleep(600))")
    await page.click("#restart-yes")
    await page.shows(".toast", "was not restarted, since it has started more work")
    assert "answers again" in json.loads(dashboard.request("/api/kernel/restart?lose", "POST").content)["error"]
    assert project.kernels()[0]["pid"] == pid

    await page.shows_only("#tasks .task", "defer ·")
    await page.click("#restart")
    await page.shows("dialog", "This stops 1 running task and 1 ticker.")
    await page.click("#restart-yes")
    await page.shows(".toast", "The kernel was restarted")
    await page.shows("#saved", " s ago")
    assert project.cli("exec", "kept + 1").stdout == "42\n"
    assert project.kernels()[0]["pid"] != pid

    project.cli("exec", "--kernel", "side", "'elsewhere'", check=0)
    await page.shows_only("#kernels li", "Main kernel", "side")
    await page.click("#kernels a[href*=side]")
    await page.shows("h1", "project · side")
    await page.shows_only(".cell .value", "elsewhere")
    assert dashboard.request("/api/changes", Kernel="absent").status == 400

    os.kill(next(info["pid"] for info in project.kernels() if info["kernel"] == "side"), signal.SIGSTOP)
    await page.shows("#state", "Not answering")
    await page.filter("absent")
    await page.shows("#variables", "The kernel does not say")
    await page.click("#restart")
    await page.shows("#restart-yes", "lose variables")
