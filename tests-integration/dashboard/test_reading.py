"""The page says what is true, keeps the reader's place, and is safe to click."""

import os
import signal
import time
from pathlib import Path

from harness import eventually, is_alive
from harness.dashboard import Dashboard

# The page's clock moves only when the test moves it, so a slow machine changes nothing.
STOP_THE_CLOCK = "window.now = performance.now(); performance.now = () => window.now"
AFTER_A_LOOK = "new Promise((resolve) => setTimeout(resolve, 150))"
TABLE = """
row = lambda word: '  '.join(f'{word}_{n:02}' for n in range(50))
class Frame:
    def __repr__(self): return f'{row("head")}\\n{row("cell")}'
print(Frame()); display(Frame()); notify(repr(Frame())); Frame()
"""


async def test_a_row_that_has_just_moved_takes_no_click(run, page):
    await run("for name in 'abc': every(60, label=name)(lambda: None)")
    await page.shows_only("#tickers .code", "a", "b", "c")
    await page.lacks("#tasks .task")
    await page.js(STOP_THE_CLOCK)

    async def let_a_second_pass():
        await page.js(f"{AFTER_A_LOOK}.then(() => (window.now += 1000))")

    await let_a_second_pass()
    point = await page.centre("#tickers .cancel")
    await page.mouse(point)
    await page.shows_only("#tickers .code", "b", "c")
    await page.mouse(point)
    await let_a_second_pass()
    await page.mouse(point, count=2)
    await page.lacks("[aria-busy]")
    assert [task["label"] for task in await run.client.tasks(0)] == ["b", "c"]
    await page.mouse(point)
    await page.shows_only("#tickers .code", "c")


async def test_columns_scroll_prose_wraps_and_a_selection_outlasts_new_output(run, page):
    await run(TABLE)
    await run("print('word ' * 100); print('short')")
    await page.shows(".printed", "short")
    scrolls = "$$('{} .block:not(.source)').map((block) => block.scrollWidth > block.clientWidth)"
    for width in (1280, 420):
        await page.resize(width, 800)
        assert await page.js(scrolls.format(".cell")) == [True, True, False]

    code = "import asyncio\nsteps = asyncio.Queue()\nwhile True: print('line\\n' * await steps.get() + 'mark')"
    await run(code, timeout=0)
    printed = ".cell[data-state=running] .printed pre"
    await eventually(lambda: page.texts(".cell[data-state=running]"))

    async def step(lines):
        assert (await run(f"steps.put_nowait({lines})", now=True))["state"] == "done"
        await page.shows(".cell:last-child .source", f"({lines})")

    await step(1)
    await page.shows(printed, "mark")
    await page.js(f"(text => getSelection().setBaseAndExtent(text, 5, text, 9))($('{printed}').firstChild)")
    await step(2)
    await page.shows(printed, "mark\nline\nline\nmark")
    await step(5000)
    await page.shows(".expand")
    assert await page.js("getSelection().toString()") == "mark"
    await page.js("getSelection().removeAllRanges()")
    await page.shows(printed, "cut;")

    await page.click("#tab-events")
    await page.shows(".event", "head_49")
    assert await page.js(scrolls.format(".event:first-child")) == [True]


async def test_questions_filters_and_history_through_a_restart(run, page, project):
    await run("if await confirm('Deploy?'): print('deployed')", timeout=0)
    gate_id = (await page.shows(".gate code")).split()[-2]
    project.cli("gate", "answer", gate_id, "no", check=0)
    await page.shows(".cell .question", "was answered with repld gate answer: no")
    await run("await confirm('Soon?', timeout=0, default=True)")
    await page.shows(".cell .question", "expired, so the default holds: yes")
    await run("print(''.join(['ripe', 'ned'])); 1 / 0")
    await run("notify('all well', kind='no_errors', env='prod'); globals().update({f'v{n}': n for n in range(250)})")
    await run("every(60)(lambda: print('tick\\ntock'))")
    await run("await confirm('Never?', timeout=900, default=True)", timeout=0)
    await page.shows(".gate", "and then the answer is yes")

    for text in ("failed", "[3]", "ripened print"):
        await page.finds(text, ".cell .source", "1 / 0")
        await page.filter("absent")
        await page.shows("#cells .note", "Nothing matches")
    await page.filter("v17 int")
    await page.until("$$('#variables .code').some((name) => name.textContent === 'v17')")

    await page.click("#tab-events")
    await page.finds("no_errors env=prod", ".event", "all well")
    assert not await page.texts(".event .failed")
    await page.reload()
    await page.shows_only(".event", "all well")
    await page.js("history.back()")
    await page.until("$('#tab-cells').ariaSelected === 'true' && $('#search').value === 'v17 int'")

    run.client.close()
    project.cli("restart", "--force", check=0)
    await page.click("#tab-events")
    await page.shows_only(".event .question", "gate answer: no", "default holds", "Never?")
    await page.until("!$('#events').innerText.includes('Waiting for')")
    assert "your human" not in await page.shows("#events")
    await page.shows("#ambient", "tick\ntock")
    await page.filter("tock")
    await page.until("$('#ambient pre')?.textContent === 'tock'")

    await page.filter("")
    before = await page.shows(".event time")
    await page.js("Date = class extends Date { constructor(when = Date.now() + 864e5) { super(when) } }")
    await page.until(f"(text => text.endsWith(' {before}'))($('.event time').textContent)")


async def test_a_crash_that_nobody_saw_is_dated_from_when_it_happened(run, project):
    task = await run("import time; time.sleep(600)", timeout=0)
    run.client.close()
    [info] = project.kernels()
    os.kill(info["pid"], signal.SIGKILL)
    await eventually(lambda: not is_alive(info["keeper_pid"]))
    noticed = time.time()
    died = Path(run.client.paths.exit_code).stat().st_mtime
    with Dashboard(project, "--print") as dashboard:
        ending = dashboard.changes(panel="kernel")["panels"]["kernel"]["ending"]
        _, lost, marker = dashboard.changes(timeline="cells")["timeline"]["entries"]
    assert ending["time"] == marker["time"] == died <= noticed
    assert lost["task"]["seconds"] == round(max(died - task["started"], 0), 3)


async def test_a_broken_gist_says_why_in_full(run, page, project):
    reason = "no credentials, " * 8 + "so it gave up"
    project.write("gists/awaiting.py", "await thing()")
    project.write("gists/fine.py", "")
    project.write("gists/needy.py", "__repld_deps__ = ['absent-package']")
    project.write("gists/raising.py", f"raise OSError({reason!r})")
    await run("import raising")
    await page.resize(420, 800)
    await page.click("#tab-gists")
    await page.shows_only(".gist .trouble", "does not compile: line 1", "needs absent-package", reason)
    assert await page.js("$$('.gist .trouble').every((each) => each.scrollWidth <= each.clientWidth)")
    await page.finds("broken", ".gist b", "awaiting", "needy", "raising")
