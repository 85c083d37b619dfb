"""The `repld` command as its users get it: through uvx from wheels or a git URL, and from `uv tool install`."""

import json
import os
import re
import shlex
import shutil

import pytest
from mcp import Client, StdioServerParameters

from harness import eventually
from harness.chromium import Chromium
from harness.dashboard import Dashboard
from harness.installing import UV, program, run, uv, uv_settings
from harness.pages import ROOT


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The URL of a git repository of the checkout as it is now, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ("packages", "docs"):
        shutil.copytree(ROOT / name, folder / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], [*author, "commit", "--message", "Snapshot"]):
        run(program("git"), *command, cwd=folder, env={"HOME": str(folder)})
    return f"git+{folder.as_uri()}"


@pytest.fixture(scope="module", params=["uvx from wheels", "uvx from git", "uv tool install"])
def command(request, tmp_path_factory):
    """The path of a program that runs `repld` in one of those ways."""
    folder = tmp_path_factory.mktemp("command")
    if request.param == "uvx from git":
        source = ["--from", request.getfixturevalue("repository")]
    else:
        source = request.getfixturevalue("only_our_wheels")
    if request.param == "uv tool install":
        uv("tool", "install", *source, "repld", cwd=folder, UV_TOOL_DIR=folder / "tools", UV_TOOL_BIN_DIR=folder)
    else:
        uv("tool", "run", *source, "repld", "--version", cwd=folder)
        settings = [f"{name}={value}" for name, value in uv_settings().items()]
        uvx = shlex.join(["env", *settings, UV, "tool", "run", "--offline", *source, "repld"])
        (folder / "repld").write_text(f'#!/bin/sh\nexec {uvx} "$@"\n')
        (folder / "repld").chmod(0o755)
    return str(folder / "repld")


@pytest.fixture(scope="module")
def spawns_bridges():
    return True


@pytest.fixture(autouse=True)
def harness_runs_the_command(command, monkeypatch):
    for module in ("agent", "project"):
        monkeypatch.setattr(f"harness.{module}.REPLD", command)


@pytest.fixture(scope="module")
def chromium():
    with Chromium() as chromium:
        yield chromium


async def test_every_part_works_in_a_project_whose_path_has_no_repld(project, connect, chromium):
    """One test, since each start of a bridge is costly here."""
    project.make_venv()
    project.env |= {"PATH": os.defpath, "REPLD_CHROME_PORT": str(chromium.port)}
    project.write(
        "gists/maths.py", '"""Maths."""\ndef _tool_double(n: int) -> int:\n    "Double it."\n    return 2 * n'
    )
    agent = await connect()
    assert not (await agent.value("repld.__file__")).startswith(str(ROOT))
    cell = await agent.exec("import asyncio; answer = 42; defer(asyncio.sleep(0, 'later'))")
    assert (await agent.push(kind="task_done")).content.endswith("'later'")
    assert (await agent.call("double", n=21)).text == "42"
    assert "42" in project.cli("exec", "answer", check=0).stdout
    assert await agent.resource("repld://docs/gists") == (ROOT / "docs/gists.md").read_text(encoding="utf-8")
    await check_dashboard(project, cell.meta["task_id"])
    await check_a_gates_command(agent)
    await check_browser(agent)


async def check_dashboard(project, task_id):
    dashboard = Dashboard(project, "--print")
    try:
        assets = re.findall(r'(?:src|href)="/?([\w/.-]+\.(?:js|css))"', dashboard.request("/").content.decode())
        assert {dashboard.request(f"/{asset}").status for asset in assets} == {200}
        await eventually(lambda: task_id in str(dashboard.changes(timeline="cells")))
    finally:
        dashboard.process.terminate()  # uv passes this on, which it cannot do with the kill in `close`
        dashboard.process.wait()
        dashboard.close()


async def check_a_gates_command(agent):
    asking = await agent.begin("await confirm('Go on?')")
    advice = (await agent.push(kind="awaiting_human")).content
    [command] = [line for line in advice.splitlines() if line.endswith(" yes")]
    run(command, shell=True, env=agent.project.env)
    assert (await agent.finished(asking))["text"].endswith("= True\n")


async def check_browser(agent):
    page = agent.project.write("page.html", "<button onclick=\"document.title = 'pressed'\">Press</button>")
    await agent.run(f"tab = await browser.open({page.as_uri()!r}); await tab.click('button')")
    assert await agent.value("await tab.js('document.title')") == "pressed"


async def test_what_install_registers_runs_without_uv_or_its_cache(project):
    project.cli("install", "cursor", check=0)
    assert "Nothing to change" in project.cli("install", "cursor", check=0).stdout
    server = json.loads((project.path / ".cursor/mcp.json").read_text())["mcpServers"]["repld"]
    env = project.env | {"PATH": os.defpath}
    launch = StdioServerParameters(command=server["command"], args=server["args"], env=env, cwd="/")
    async with Client(launch) as client:
        reply = await client.call_tool("exec", {"code": "import mcp; print(mcp.__file__)", "timeout": 30})
    assert not reply.is_error
    assert uv_settings()["UV_CACHE_DIR"] not in reply.content[0].text + server["command"]
