"""repld is upgraded, or removed, under a running kernel."""

import os
import subprocess
import sys
import zipfile

import pytest

from harness import is_alive
from harness.installing import program, run, uv
from harness.pages import ROOT
from repld_kernel import __version__

FIRST_RELEASE = "2e9af1e"
PID = "print(__import__('os').getpid())"
# Modules and files that a kernel loads only on first use.
FIRST_USES = """
import repld_kernel.browser.driver, repld_kernel.manual, repld_kernel.importing.bundled as bundled
print(kept, repld_kernel.__version__, bool(repld_kernel.manual.topics()), bundled.load("packaging.tags").__name__)
"""
NEW_ARGUMENT = """
import sys
from repld_kernel.client import Client, find_project, run_blocking
from repld_kernel.protocol.requests import ListVariables
print(run_blocking(Client(find_project(), "command").request(ListVariables(by_size=sys.argv[1] == "yes"))))
"""


def next_release(wheel, folder):
    """A later repld-kernel, with a new argument and without a module that today's kernel imports late."""
    edits = {
        __version__: "0.999",
        "    limit: int = 200\n": "    limit: int = 200\n    by_size: bool = False\n",
    }
    path = folder / wheel.name.replace(__version__, "0.999")
    with zipfile.ZipFile(wheel) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name.endswith(("repld_kernel/__init__.py", "protocol/requests.py", "METADATA", "RECORD")):
                for before, after in edits.items():
                    content = content.replace(before.encode(), after.encode())
            if name != "repld_kernel/browser/driver.py":
                new.writestr(name.replace(__version__, "0.999"), content)
    return path


def test_a_kernel_keeps_its_code_through_an_upgrade(project, wheels, only_our_wheels, tmp_path, monkeypatch):
    python = tmp_path / "install/bin/python"
    uv("venv", tmp_path / "install", cwd=tmp_path)
    uv("pip", "install", "--python", python, *only_our_wheels, "repld", cwd=tmp_path)
    monkeypatch.setattr("harness.project.REPLD", str(python.with_name("repld")))
    project.make_venv()
    project.cli("exec", "kept = 42", check=0)

    def ask_with_new_argument(answer):
        command = [python, "-c", NEW_ARGUMENT, answer]
        return subprocess.run(command, cwd=project.path, env=project.env, capture_output=True, text=True)

    later = next_release(wheels["repld-kernel"], tmp_path)
    uv("pip", "install", "--python", python, "--no-deps", later, cwd=tmp_path)
    [old_copy] = (project.home / ".cache/repld/code").iterdir()
    os.utime(old_copy, (0, 0))
    project.sibling("other").cli("start", check=0)  # deletes old copies that no kernel uses
    assert project.cli("exec", FIRST_USES, check=0).stdout == f"42 {__version__} True _repld_packaging.tags\n"
    assert "kept" in ask_with_new_argument("no").stdout
    refusal = ask_with_new_argument("yes").stderr
    assert f"(repld-kernel {__version__}) has no argument 'by_size'" in refusal and "restart it" in refusal

    project.cli("restart", check=0)
    assert project.cli("exec", "print(__import__('repld_kernel').__version__)").stdout == "0.999\n"
    assert ask_with_new_argument("yes").returncode == 0
    project.cli("restart", check=0)
    assert not old_copy.exists()


@pytest.fixture
def first_release(project, tmp_path):
    """Runs a command of the first release, from this repository's history."""
    try:
        run(program("git"), "archive", "--output", tmp_path / "old.tar", FIRST_RELEASE, "packages", cwd=ROOT)
    except AssertionError:
        pytest.skip("this checkout has no history")
    run("tar", "-xf", "old.tar", cwd=tmp_path)
    env = project.env | {"PYTHONPATH": os.pathsep.join(map(str, tmp_path.glob("packages/*/src")))}
    return lambda *arguments: run(sys.executable, "-m", "repld_cli", *arguments, cwd=project.path, env=env)


async def test_a_kernel_of_the_first_release_is_named_and_can_be_restarted(project, first_release, connect):
    pid = int(first_release("exec", PID))
    first_release("exec", "notify('from before'); kept = 42; kept")
    agent = await connect()
    for complaint in ((await agent.exec("1")).text, project.cli("exec", "1", check=1).stderr):
        assert "started by an older repld" in complaint and "restart`, which loses" in complaint
    assert is_alive(pid) and first_release("exec", "kept") == "42\n"
    assert "_2 = 42" in project.cli("log", check=0).stdout
    restarted = await agent.call("restart")
    assert "Lost variables: kept" in restarted.text and not is_alive(pid)
    await agent.push("from before")
    assert await agent.value("1 + 1") == 2
    project.cli("log", "--export", "cells.ipynb", check=0)
    assert '"42"' in (project.path / "cells.ipynb").read_text()
