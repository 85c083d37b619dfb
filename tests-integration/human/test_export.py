import base64
import json
import subprocess
import sys

PICTURE = "class Picture:\n    def _repr_png_(self): return b'\\x89PNG data'"


def test_the_script_runs_in_plain_python_after_a_crash(project):
    project.write("repld_init.py", "base = 40")
    for code in (
        "import asyncio  # kept\nbase + 1",
        "1 / 0",
        "from __future__ import annotations\ndef later(x: Unknown): pass",
        "from math import *\ntext: str = '''a\n  b'''\n"
        "async with asyncio.timeout(9):\n    n = await asyncio.sleep(0, _)\nn + 1",
        "print(_1, _, __, n, repr(text), floor(pi), asyncio.run(asyncio.sleep(0, 'é')))",
        "import os; os._exit(1)",
    ):
        project.cli("exec", code)
    assert project.cli("log", "--export", "out.py", check=0).stdout == "Wrote 7 cells to out.py.\n"
    script = project.path / "out.py"
    assert "# %% cell 2 (ZeroDivisionError: division by zero)\n# 1 / 0" in script.read_text()
    assert subprocess.check_output([sys.executable, script], text=True) == "41 42 41 41 'a\\n  b' 3 é\n"


def test_a_script_that_needs_a_kernel_runs_in_one(project):
    project.cli("exec", "no_display(await ask('?', default='quiet', timeout=0))", check=0)
    project.cli("exec", "print(_1)", check=0)
    project.cli("log", "--export", "out.py", check=0)
    script = (project.path / "out.py").read_text()
    project.cli("restart", check=0)
    assert project.cli("exec", input=script, check=0).stdout == "quiet\n"


def test_the_notebook_has_outputs_and_pictures_in_order(project):
    project.cli("exec", f"{PICTURE}\nprint('one'); display(Picture()); print('two'); Picture()", check=0)
    project.cli("restart", check=0)
    project.cli("exec", "print('\\x1b[31mred'); {}['k']", check=1)
    project.cli("exec", "6 * 7", check=0)
    project.cli("log", "--export", "out.ipynb", check=0)
    _, drawn, restart, _, failed, answer = json.loads((project.path / "out.ipynb").read_text())["cells"]
    picture = {"image/png": base64.b64encode(b"\x89PNG data").decode()}
    assert [each.get("data") or each["text"] for each in drawn["outputs"]] == [["one\n"], picture, ["two\n"], picture]
    assert restart["cell_type"] == "markdown"
    assert (failed["outputs"][0]["text"], failed["outputs"][1]["ename"]) == (["red\n"], "KeyError")
    assert (answer["source"], answer["outputs"][0]["data"]) == (["6 * 7"], {"text/plain": ["42"]})


def test_export_refuses_what_would_lose_or_mean_nothing(project):
    assert "no cells" in project.cli("log", "--export", "out.py", check=1).stderr
    project.cli("exec", "first = 1", check=0)
    project.cli("exec", "second = 2  # kept", check=0)
    mine = project.write("mine.py", "precious")
    assert "--force" in project.cli("log", "--export", "mine.py", check=1).stderr and mine.read_text() == "precious"
    project.cli("log", "--export", "mine.py", "--force", "-n", "1", check=0)
    assert "second = 2  # kept" in mine.read_text() and "first" not in mine.read_text()
    assert "Cannot write" in project.cli("log", "--export", "missing/out.py", check=1).stderr
    project.cli("log", "--export", "out.txt", check=2)
