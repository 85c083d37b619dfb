import json
import stat
import zipfile

from harness import eventually


async def test_it_shows_history_and_then_every_clients_work(kernel, open_pane):
    await kernel.run("print('earlier')")
    pane = await open_pane(kernel.project)
    assert ">>> print('earlier')\nearlier" in pane.text()
    await kernel.run("import threading\nnotify('built', env='prod'); threading.Timer(0.1, print, ['later']).start()")
    text = await pane.shows("┆ background\nlater")
    assert ">>> import threading\n... notify(" in text and "env=prod  built" in text
    assert "cell 2 · agent" in text
    assert "mimport\x1b[" in pane.text(styled=True)
    title = pane.title()
    await kernel.run(
        r"print('\x1b]2;owned\x07\x1b[2J\x1b[3Jsafe'); await ask('\x1b]2;owned\x07?', timeout=0, default='')"
    )
    assert "earlier" in await pane.shows("expired") and pane.title() == title


async def test_the_prompt_is_a_repl(project, open_pane):
    pane = await open_pane(project)
    pane.enter("def double(n):", "m = n * 2", "return m", "", "import time; time.sleep(0.2); value_one = 21")
    await pane.replies("double(value_one)", "_3 = 42")
    pane.type("value_o\t")
    await pane.ends_with(">>> value_one")
    await pane.replies("", "_4 = 21")
    pane.paste("a = 1\n\nif a:\n    a += 1\na + 5")
    await pane.replies("", "_5 = 7")
    await pane.replies("password = 'swordfish'; len(password)", "_6 = 9")
    pane.press("Up")
    await pane.ends_with("len(password)")
    pane.press("C-c")
    pane.enter("while True: print('spinning', end='\\r'); time.sleep(0.01)", "never = 1")
    await pane.shows("\nspinning\n")
    pane.press("C-c")
    await pane.shows("cancelled after")
    pane.enter("import asyncio; await asyncio.sleep(600)", "never = 1")
    await pane.shows("1 more typed")
    farewell = await pane.replies("exit", "[exit 0]")
    assert "Not run, since you left first: 1 cell" in farewell and "`repld stop`" in farewell
    assert project.cli("exec", "value_one, 'never' in globals()").stdout == "(21, False)\n"

    (history,) = project.home.glob(".local/state/repld/history/*")
    assert stat.S_IMODE(history.stat().st_mode) == 0o600
    assert "swordfish" not in history.read_text()
    pane = await open_pane(project, "exec", columns=200)
    await pane.ends_with(">>>")
    pane.press("Up")
    await pane.ends_with(">>> never = 1")


async def test_a_half_typed_line_is_never_an_answer(kernel, open_pane):
    pane = await open_pane(kernel.project)
    pane.type("y")
    await pane.ends_with(">>> y")
    task_id = await kernel.begin("await confirm('Delete everything?')")
    assert "their repld pane" in (await kernel.push(kind="awaiting_human")).content
    await pane.shows("1 question: Ctrl-G to answer")
    pane.press("C-g")
    await pane.replies("maybe", "Answer yes or no")
    pane.press("C-g")
    await pane.replies("", "NameError")
    await pane.shows("1 question")
    pane.press("C-g")
    pane.enter("N")
    assert (await kernel.finished(task_id))["text"].strip() == "_1 = False"
    await pane.shows("was answered in the pane: no")


async def test_a_question_takes_a_free_prompt_and_goes_when_answered_elsewhere(kernel, open_pane, next_gate):
    first = await kernel.begin("await ask('Name?')", at="waiting for a human")
    pane = await open_pane(kernel.project)
    await pane.ends_with("Name?  [any text]\nanswer>")
    pane.type("half an answer")
    await pane.ends_with("half an answer")
    kernel.project.cli("gate", "answer", (await next_gate(kernel.project))["gate_id"], "Ada", check=0)
    await pane.shows("This question has closed")
    await pane.replies(", and its rest", "your answer was dropped")
    assert "its rest" not in await pane.ends_with(">>>")
    assert (await kernel.finished(first))["text"].strip() == "_1 = 'Ada'"

    pane.enter("print('about to ask'); input('Own? ')")
    assert "about to ask\n? question" in await pane.ends_with("answer>")
    pane.press("C-c")
    await pane.shows("was withdrawn")

    last = await kernel.begin("await confirm('Anyone?')", at="waiting for a human")
    pane.press("C-d")
    await kernel.push("repld gate answer", task_id=last)


async def test_it_stays_usable_in_a_flood_and_outlives_its_kernel(project, open_pane, spawn):
    pane = await open_pane(project)
    flood = spawn("exec", "--json", "stop = False\nwhile not stop: print('x' * 999); notify('again')")
    await pane.shows("bytes skipped")
    pane.enter("%now stop = True")
    assert json.loads(flood.stdout.read())["state"] == "done"
    await pane.replies("import os; os._exit(9)", "The kernel died (exit status 9). The next")
    await pane.shows("no kernel;")
    assert project.kernels() == []
    await pane.replies("'revived'", "_1 = 'revived'")
    project.cli("restart", check=0)
    project.cli("exec", "'seen again'", check=0)
    await pane.shows("_1 = 'seen again'")
    pane.enter("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, -1))", "'on a full disk'")
    await pane.shows("_3 = 'on a full disk'")


async def test_dependencies_are_installed_only_after_a_yes(project, open_pane):
    wheels = project.sandbox / "wheels"
    wheels.mkdir()
    with zipfile.ZipFile(wheels / "tiny_sample-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny_sample.py", "ANSWER = 42")
        wheel.writestr("tiny_sample-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny-sample\nVersion: 1\n")
        wheel.writestr("tiny_sample-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("tiny_sample-1.dist-info/RECORD", "")
    project.write("uv.toml", f'no-index = true\noffline = true\nfind-links = ["{wheels}"]\n')
    project.env["UV_CONFIG_FILE"] = str(project.path / "uv.toml")
    gist = '"""Needs a package."""\n__repld_deps__ = ["tiny-sample{}"]\n'
    project.write("gists/needy.py", gist.format(""))

    pane = await open_pane(project)
    assert "tiny-sample (for needy)" in await pane.ends_with("[y/N]\nanswer>")
    await pane.replies("", "Nothing was installed")
    assert "ModuleNotFoundError" in project.cli("exec", "import tiny_sample", check=1).stderr

    project.write("gists/needy.py", gist.format(">=1"))
    await eventually(lambda: project.cli("exec", "import needy") and "tiny-sample>=1 (for needy)" in pane.text())
    await pane.ends_with("answer>")
    pane.enter("y")
    assert "+ tiny-sample==1" in await pane.shows("✓ Installed")
    assert project.cli("exec", "import tiny_sample; tiny_sample.ANSWER").stdout == "42\n"


async def test_it_shows_what_waits_debugs_what_is_paused_and_switches_kernels(project, open_pane, spawn):
    pane = await open_pane(project, columns=120)
    await pane.shows(" MB ")
    spawn("exec", "import asyncio; total = 1; await asyncio.sleep(600); total = 2")
    await pane.shows("cell 1 for")
    pane.enter("total + 1")
    assert "waiting for cell 1" in await pane.shows("‖ cell 2 is queued")
    pane.press("C-c")
    await pane.shows("cancelled after")
    await pane.replies("%now total + 10", "_3 = 11")

    pane.paste("def job(n):\n    while n < 7:\n        breakpoint()\n        n += 1\n    return n\njob(5)")
    await pane.replies("", "‖ cell 4 is paused")
    await pane.shows("%step, %resume")
    await pane.replies("n * 100", "= 500")
    pane.enter("%resume")
    await eventually(lambda: pane.text().count("‖ cell 4 is paused") >= 2 and pane.text().endswith(" >>>"))
    await pane.replies("%step", "line 4: n += 1")
    await pane.replies("%resume", "_4 = 7")
    await pane.ends_with("\n>>>")

    await pane.replies("(lambda divisor: 1 / divisor)(0)", "ZeroDivisionError")
    pane.enter("%at error", "divisor + 77")
    assert " · pane · at error · " in await pane.shows("= 77")
    await pane.ends_with("error >>>")
    pane.enter("%at", "%state")
    await pane.shows("job: function (n) [cell 4, pane]")
    await pane.replies("%kernel side", "There is no kernel 'side'")
    project.cli("exec", "--kernel", "side", "place = 'side'", check=0)
    await pane.replies("%kernel side", "project · side · idle")
    await pane.replies("place", "_2 = 'side'")
