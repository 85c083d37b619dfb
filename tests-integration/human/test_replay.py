"""An export, run by plain Python or by Jupyter, prints what the kernel printed."""

import json
import re
import subprocess
import sys
from textwrap import dedent

import pytest

import repld
from harness import eventually
from harness.installing import install_into
from harness.project import PATIENCE
from repld_cli.export import prelude
from repld_cli.export.standin.functions import Functions

GIST = '''
"""Counts."""
from repld import no_display
from shop import alerts

count = 0

def bump():
    global count
    count += 1
    alerts.notify("bumped")
    return no_display(count)
'''
RUN_NOTEBOOK = """
import sys, nbclient, nbformat
notebook = nbformat.read(sys.argv[1], 4)
nbformat.validate(notebook)
for cell in nbclient.execute(notebook, timeout=60, coalesce_streams=True).cells:
    for output in cell.get("outputs", ()):
        print(output.get("text") or "shown " + output["data"]["text/plain"])
"""


class Session:
    """Runs cells, and keeps the lines of their output that start with `=`."""

    def __init__(self, agent):
        self.agent, self.said = agent, []

    async def cells(self, *cells):
        for code in cells:
            reply = await self.agent.exec(code)
            self.said += results(reply.text)
        return reply


def results(output):
    return re.findall(r"(?m)^= .*", output)


async def record(project, agent):
    project.write("repld_init.py", "import os\nbase = os.path.basename(__file__)\nbase")
    project.write("gists/counter.py", GIST)
    project.write("lib/library.py", "def grow(rows):\n    raise ValueError('not written yet')")
    project.write("shop/alerts.py", "from .channel import notify")
    project.write("shop/channel.py", "from repld import notify")
    session = Session(agent)
    await session.cells(
        "rows = [1, 2, 3]",
        "sum(rows)  # kept",
        "rows = [r * 100 for r in rows]; print(rowz)",
        "print('=', sum(rows), _2, _, base)",
        "é = 'ü'; total = 0\nfor n in [1, 2, 'x', 4]:\n    total += n\ntotal = -1",
        "rows.pop() / 0",
        "def spoil():\n    rows.append(7)\n    raise SystemExit\nspoil()",
        "import json, missing_module",
        "total += len(open('later.txt').read()); total *= 1000",
        "import sys; sys.path.append(os.path.abspath('lib')); import library",
        "library.grow(rows)",
        "def broken(:",
        "1 / 0",
        "import io, sys; sys.stdout = io.StringIO(); 1 / 0",
    )
    project.write("later.txt", "12345")
    project.write("lib/library.py", "def grow(rows):\n    rows.append(0)")
    await session.cells(
        "global total\ntotal += len(open('later.txt').read())",
        "print('=', é, total, json.dumps(rows))",
        "from __future__ import annotations\ndef later(x: Unknown): pass",
        "import asyncio, sqlite3, time, counter\ndb = sqlite3.connect(':memory:')\ncounter.bump()",
        "no_display('unseen')",
        "print('=', asyncio.run(asyncio.sleep(0, 'ran')), _, __)",
        "from math import *\ntext: str = '''a\n  b'''\n"
        "async with asyncio.timeout(9):\n    n = await asyncio.sleep(0, 4)\nn, 1",
        "print('=', _, repr(text), floor(pi), db.execute('select 1').fetchone(), await asyncio.sleep(0))",
        "made = asyncio.create_task(asyncio.sleep(0, 'made'))",
        "@every(3600)\ndef tick(): pass\ntick.cancel()\nforever = defer(asyncio.sleep(3600), label='forever')",
        "async def crunch():\n    await asyncio.sleep(0.2)\n    return 42\n"
        "job = defer(crunch())\nother = defer(lambda: 5)",
    )
    job, other = await agent.value("[job, other]")
    await agent.finished(job), await agent.finished(other)
    await session.cells(f"print('=', _{job}, _{other}, await made)")
    looping = await agent.begin("kept = 'before the loop'\nwhile True: time.sleep(0.01)\nkept = None", at="while")
    assert (await agent.cancel(looping))["cancelled"]
    await session.cells("print('=', kept)", "os.environ['MARK'] = 'old'; os.chdir('gists')", "os._exit(1)")
    await session.cells(
        "import counter\ncounter.bump()",
        "'second'",
        "print('=', _2, counter.count, 'rows' in globals(), os.environ.get('MARK'), os.path.exists('later.txt'))",
    )
    assert session.said == [
        "= 600 6 6 repld_init.py",
        "= ü 8 [100, 200, 7]",
        "= ran unseen 1",
        "= (4, 1) 'a\\n  b' 3 (1,) None",
        "= 42 5 made",
        "= before the loop",
        "= second 1 False None True",
    ]
    return session.said


def run(project, *command, input=""):
    """From another folder, and with nobody to answer."""
    options = {"capture_output": True, "text": True, "timeout": 3 * PATIENCE}
    return subprocess.run(command, cwd=project.home, env=project.env, input=input, **options)


async def test_a_script_gives_the_kernels_results(project, agent):
    said = await record(project, agent)
    exported = project.cli("log", "--export", "out.py", check=0)
    assert exported.stdout == "Wrote 36 cells to out.py.\n"
    assert re.findall(r"(?m)^  cell \d+ (.*)", exported.stderr) == [
        "imported an older version of library.py",
        "failed in `library.grow(rows)`, which is left out since library.py has changed",
        "starts the ticker tick, which will not tick",
        "defers forever, which did not finish and will not be started",
        "was stopped in `while True: time.sleep(0.01)`, which is left out",
        "ended with its kernel, and is left out",
    ]
    script = project.path / "out.py"
    assert "# kept" in script.read_text()
    assert "# %% cell 13 (ZeroDivisionError: division by zero)\n# 1 / 0" in script.read_text()
    ran = run(project, sys.executable, "-S", script)
    assert (ran.returncode, results(ran.stdout)) == (0, said), ran.stderr
    assert "may differ" not in ran.stderr


@pytest.mark.heavy
async def test_a_notebook_gives_the_kernels_results(project, connect):
    python = install_into(project, "nbclient", "ipykernel")
    said = await record(project, await connect())
    project.cli("log", "--export", "out.ipynb", check=0)
    ran = run(project, python, "-c", RUN_NOTEBOOK, project.path / "out.ipynb")
    assert (ran.returncode, results(ran.stdout)) == (0, said), ran.stderr
    assert "shown 'second'" in ran.stdout and "shown 'unseen'" not in ran.stdout


async def test_a_gate_is_named_and_left_to_a_person(project, agent):
    task_id = await agent.begin("if await confirm('Delete?', default=True): print('= deleted')", at="human")
    gate = (await eventually(lambda: json.loads(project.cli("gate", "--json").stdout)))[0]
    project.cli("gate", "answer", gate["gate_id"], "yes", check=0)
    await agent.finished(task_id)
    assert "cell 1 asks 'Delete?'" in project.cli("log", "--export", "out.py", check=0).stderr
    script = project.path / "out.py"
    for answers, deleted in (("", False), ("\n", False), ("no\n", False), ("maybe\nyes\n", True)):
        ran = run(project, sys.executable, "-S", script, input=answers)
        assert ("= deleted" in ran.stdout, ran.returncode == 0) == (deleted, bool(answers.strip())), ran.stderr


async def test_a_job_carries_on_while_a_later_cell_blocks(project, agent):
    code = """
        import asyncio, time
        done = []
        async def job(): done.append(await asyncio.sleep(0.05, 'done'))
        defer(job())
        await asyncio.sleep(0)
    """
    await Session(agent).cells(dedent(code), "while not done: time.sleep(0.01)\nprint('=', *done)")
    project.cli("log", "--export", "out.py", check=0)
    assert run(project, sys.executable, "-S", project.path / "out.py").stdout == "= done\n"


async def test_a_cell_that_was_not_run_is_left_out_and_one_that_went_ahead_is_named(project, agent):
    await agent.run("import asyncio; go = asyncio.Event(); n = 1")
    slow = await agent.begin("await go.wait(); n += missing", at="go.wait")
    waiting = await agent.queue("n += 10", behind=slow)
    await agent.run("go.set()", now=True)
    assert "Not run" in (await agent.finished(waiting))["error"]
    assert "cell 4 used go during cell 2" in project.cli("log", "--export", "out.py", check=0).stderr
    assert "\n# n += 10\n" in (project.path / "out.py").read_text()


async def test_checkpoints_and_restarts_that_keep_are_replayed(project, agent):
    session = Session(agent)
    await session.cells("rows = [1]; same = rows", "repld.checkpoint('one')", "rows.append(2); repld.state()")
    assert not (await agent.call("restart", keep=True)).is_error
    await session.cells("print('=', rows)", "repld.restore('one')", "rows.append(3); print('=', same)")
    await agent.call("restart")
    await session.cells("print('=', 'rows' in globals())", "repld.restore(only=['rows'])", "print('=', rows)")
    assert session.said == ["= [1, 2]", "= [1, 3]", "= False", "= [1, 3]"]
    assert "restores saved variables" in project.cli("log", "--export", "out.py", check=0).stderr
    ran = run(project, sys.executable, "-S", project.path / "out.py")
    assert results(ran.stdout) == session.said, ran.stderr


def test_an_export_has_a_stand_in_for_each_of_replds_functions():
    assert set(repld.BUILT_IN) == prelude.BUILT_IN
    offered = prelude.BUILT_IN | prelude.UNDER_REPLD
    assert {name for name in repld.__all__ if name.islower()} <= offered <= set(dir(Functions))


async def test_debugging_is_left_out_and_a_cell_cancelled_while_it_is_shown_is_not(project, agent):
    paused = (await agent.exec("def double(n):\n    breakpoint()\n    return 2 * n\nresult = double(4)")).meta[
        "task_id"
    ]
    await agent.run("n", at=paused)
    await agent.run("unused = n", at=paused)
    await agent.run("id(n)", at=paused)
    await agent.run(f"repld.resume({paused!r})")
    slow = "import time\nclass Slow:\n    def __repr__(self): time.sleep(600)\nresult += 1\nSlow()"
    assert (await agent.cancel(await agent.begin(slow, at="sleep")))["cancelled"]
    assert await agent.run("print('=', result)") == "= 9"
    assert project.cli("log", "--export", "out.py", check=0).stderr.splitlines()[1:] == [
        "  cell 1 has a breakpoint(), which will not stop",
        "  cell 3 may have changed unused while debugging, and is left out",
        "  cell 4 may have changed something while debugging, and is left out",
    ]
    assert run(project, sys.executable, "-S", project.path / "out.py").stdout == "= 9\n"
