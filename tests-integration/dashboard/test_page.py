"""The page, in Chromium."""

import os
import shlex
import signal
import subprocess

from harness import eventually
from harness.dashboard import Dashboard

DOT = """
class Dot:
    def _repr_png_(self):
        return "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
"""
MARKUP = "<img src=x onerror=alert(1)><b id=injected>"


def cell(task):
    return f".cell[data-task={task['task_id']}]"


async def test_cells_show_their_code_output_pictures_and_errors_and_the_ends_of_heavy_output(run, page):
    shown = await run(DOT + "print('before'); display(Dot()); print('after')\n6 * 7")
    failed = await run("print('so far'); 1 / 0")
    await page.shows(f"{cell(failed)} .error", "ZeroDivisionError")
    assert await page.texts(f"{cell(failed)} :is(.source, .tag, .printed)") == [
        "failed",
        "print('so far'); 1 / 0",
        "so far",
    ]
    await page.until(f"$('{cell(shown)} img')?.naturalWidth === 1")
    assert await page.texts(f"{cell(shown)} .output > *") == ["before", "", "after", "_1 = 42"]
    assert await page.texts(f"{cell(shown)} .value") == ["_1 = 42"]
    await page.shows("#variables", "Dot")

    task = await run("for n in range(200_000): print('line', n)")
    text = await page.shows(f"{cell(task)} .printed", "line 199999")
    assert text.startswith("line 0\n") and task["spill_path"] in text and len(text) <= 8000
    await page.click(f"{cell(task)} .expand")
    assert len(await page.shows(f"{cell(task)} .printed", "line 5000\n")) <= 200_000
    await page.until(f"(box => box.clientHeight > 500 && box.scrollTop === 0)($('{cell(task)} .printed'))")


async def test_running_work_shows_live_and_is_cancelled_or_said_not_to_be(run, page):
    await run("import asyncio, time\nevery(60, label='pulse')(lambda: print('beat'))")
    await run("defer(asyncio.sleep(600), label='job')")
    running = await run(DOT + "print('started'); display(Dot())\ntime.sleep(600)", timeout=0)
    await page.shows(f"{cell(running)} .printed", "started")
    await page.until(f"$('{cell(running)} img')?.naturalWidth === 1")
    await page.shows("#tasks .where", "time.sleep(600)")
    await page.click(f"{cell(running)} .cancel")
    await page.shows(f"{cell(running)} .tag", "cancelled")
    await page.click("#tasks [aria-label='Cancel job']")
    await page.click("#tickers [aria-label='Cancel pulse']")
    await page.lacks("aside .task")
    await page.shows("#state", "Idle")
    assert all(task["done"] for task in await run.client.tasks())
    await page.click("#tab-events")
    await page.shows("#ambient", "beat")

    await page.click("#tab-cells")
    stubborn = """
    import time
    while True:
        try: print('waiting'); time.sleep(600)
        except BaseException: pass
    """
    task = await run(stubborn, timeout=0)
    await page.shows(f"{cell(task)} .printed", "waiting")
    await page.click(f"{cell(task)} .cancel")
    assert "`restart`" not in await page.shows(".toast", "press Restart")
    assert await page.js("$('.toast').getBoundingClientRect().top >= $('main').getBoundingClientRect().bottom")
    await run("import os; os._exit(1)", now=True)
    await page.lacks(".toast")


async def test_a_hidden_page_counts_a_gate_and_a_shown_one_has_its_command_but_no_way_to_answer(run, page, project):
    await page.hide(True)
    task = await run("await choose('Which way?', ['left', 'right'], timeout=600)", timeout=0)
    await page.until("document.title === '(1) project · repld'")
    assert not await page.texts(".cell")
    await page.hide(False)
    await page.shows(cell(task), "Which way?")
    assert "1) left, 2) right" in await page.shows(".gate", "Which way?")
    assert await page.texts(".gate :is(button, input)") == ["Copy"]
    command = shlex.split((await page.shows(".gate code")).replace("ANSWER", "right"))
    subprocess.run(command, env=project.env, cwd=project.path, check=True)
    await page.shows(f"{cell(task)} .value", "right")
    await page.lacks(".gate")


async def test_text_from_the_kernel_and_from_files_stays_text(run, page, project):
    project.write("gists/marked.py", f'"""{MARKUP}"""\ndef hello(): ...')
    task = await run(f"""
        text = {MARKUP!r}
        print(text, '\\x1b[31mred\\x1b[0m', '\\udc80 é')
        globals()[text] = 1
        notify(text, kind=text)
        defer(ask(text + '\\udc80'), label=text)
    """)
    await page.shows(f"{cell(task)} .printed", f"{MARKUP} red \\udc80 é")
    for place in (".source", ".gate", "#tasks", "#variables"):
        await page.shows(place, MARKUP)
    await page.click("#tab-events")
    await page.shows(".event .tag", MARKUP)
    await page.click("#tab-gists")
    await page.shows(".gist", MARKUP)
    assert await page.js("$$('#injected, [onerror]').length") == 0
    assert await page.js("try { document.body.innerHTML = '<b>' } catch (error) { error.name }") == "TypeError"
    assert "TrustedHTML" in (await eventually(lambda: page.problems)).pop()


async def test_it_follows_the_kernel_through_a_freeze_a_crash_and_a_restart(run, page, project):
    lost = await run("kept = 1; print('last words'); import time; time.sleep(600)", timeout=0)
    await page.shows(f"{cell(lost)} .printed", "last words")
    await page.shows("#variables", "kept")
    pid = project.kernels()[0]["pid"]
    os.kill(pid, signal.SIGSTOP)
    await page.shows("#state", "Not answering")
    os.kill(pid, signal.SIGKILL)
    await page.shows("#notice", "killed by SIGKILL")
    await page.shows(f"{cell(lost)} .tag", "lost")
    await page.lacks("aside :is(.task, .variable)")

    await page.click("#notice button")
    await page.shows("#state", "Idle")
    await run("notify('not true', kind='kernel_crashed')")
    run.client.close()
    project.cli("restart", check=0)
    await page.shows(f"{cell(await run('2 + 2'))} .value", "4")
    markers = [text.split()[1] for text in await page.texts(".marker p")]
    assert markers == ["started", "crashed", "started", "stopped", "started"]
    project.cli("stop", check=0)
    await page.shows("#notice", "No kernel is running")


async def test_without_a_kernel_it_lists_what_it_can_and_each_run_has_its_own_token(page, dashboard, project):
    project.sibling("billing").cli("start", check=0)
    await page.shows("#cells", "Cells appear here")
    await page.shows("#others", "billing")
    project.write("gists/weather.py", '"""Forecasts."""\ndef forecast(city: str): ...')
    project.write("gists/torn.py", "def (")
    await page.click("#tab-gists")
    await page.shows(".gist", "does not parse")
    await page.shows(".gist", "Forecasts.")
    await page.click(".gist:last-child summary")
    assert "def forecast(city: str)" in await page.shows(".gist", "from weather import forecast")
    assert len(project.kernels()) == 1

    assert await page.js("[location.href, document.cookie, localStorage.length]") == [f"{dashboard.origin}/", "", 0]
    await page.go(dashboard.origin)
    await page.shows("#state", "Stopped")
    dashboard.close()
    await page.shows("#notice", "The dashboard has stopped")
    with Dashboard(project, "--print", "--port", str(dashboard.port)) as successor:
        await page.shows("#notice", "needs its private link")
        await page.go(successor.link)
        await page.shows("#state", "Stopped")


async def test_a_long_history_is_paged_and_filtered_and_keeps_the_readers_place(run, page):
    for number in range(1, 401):
        await run(f"'cell {number}.'")
    await page.shows(".value", "cell 400.")
    assert len(await page.texts(".cell")) == 50
    await page.js("$('#cells .scroller').scrollTop = 0")
    await page.shows("#cells .latest")
    place = "$$('.cell').find(each => each.innerText.includes('cell 351.')).getBoundingClientRect().top"
    before = await page.js(place)
    await page.click("#cells .more")
    await page.shows(".value", "cell 301.")
    await run("'cell 401.'")
    await page.shows(".value", "cell 401.")
    assert abs(await page.js(place) - before) < 2

    for earlier in (251, 201, 151, 101, 51):
        await page.click("#cells .more")
        await page.shows("#cells .more", f"earlier ({earlier})")
    assert len(await page.texts(".cell")) == 300
    await page.shows("#cells .more", "later (51)")
    await page.click("#cells .more:last-child")
    await page.shows(".value", "cell 401.")
    await page.click("#cells .latest")
    await page.until("$$('.cell').length === 50 && $$('.cell').at(-1).getBoundingClientRect().bottom < innerHeight")

    await page.key("/")
    await page.type("[7] CELL")
    await page.shows_only(".value", "cell 7.")


async def test_it_works_by_keyboard_in_the_dark_and_in_a_narrow_window(run, page):
    await run(f"{'long_name_' * 20} = print('wide ' * 200)")
    await page.shows(".printed", "wide")
    selected = "$('[aria-selected=true]').textContent"
    for key in ("Tab", "Tab", "ArrowLeft"):
        await page.key(key)
    assert await page.js(selected) == "Gists"
    await page.key("2")
    assert await page.js(selected) == "Events"

    background = "getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] * 1"
    await page.prefer("light")
    assert await page.js(background) > 200
    await page.prefer("dark")
    assert await page.js(background) < 50

    await page.resize(360, 640)
    await page.lacks("aside")
    for number in "12345":
        await page.key(number)
        assert await page.js("$$('html, main, aside, nav').every(each => each.scrollWidth <= each.clientWidth)")
    await page.shows("#variables", "long_name_")
    await page.resize(1200, 800)
    await page.shows(".printed", "wide")
