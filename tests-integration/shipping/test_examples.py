"""Each workload under examples/ runs as its page says, in a project with its own environment."""

import shutil
import socket
import sys
from urllib.parse import urlsplit

import pytest

from harness import eventually, is_alive
from harness.chromium import Chromium
from harness.installing import uv
from harness.pages import ROOT, run_page


@pytest.fixture
def run_example(project, connect, cache):
    async def run_example(name, *arguments):
        source = ROOT / "examples" / name
        leftovers = shutil.ignore_patterns(".venv", "uv.lock", "db.sqlite3", "inbox", "archive", "__pycache__")
        shutil.copytree(source, project.path, ignore=leftovers, dirs_exist_ok=True)
        if (source / "pyproject.toml").exists():
            # Kept between runs, for the sake of its bytecode.
            environment = cache.mkdir("examples") / name
            python = project.env.pop("REPLD_PYTHON", sys.executable)
            uv("sync", "--python", python, cwd=project.path, UV_PROJECT_ENVIRONMENT=environment)
            (project.path / ".venv").symlink_to(environment)
        agent = await connect(*arguments)
        return agent, await run_page(source / "README.md", project, agent)

    return run_example


async def test_an_analysis_gives_whole_tables_and_pictures(run_example, project):
    agent, (head, table, bars, scatter) = await run_example("analysis")
    assert head.text.splitlines()[1].split() == ["day", "city", "product", "units", "price", "revenue"]
    assert "Tromsø" in table.text
    assert table.text.splitlines()[-1].split() == ["2026-03", "385.0", "176.0", "105.0"]
    assert [[image.mime_type for image in reply.images] for reply in (bars, scatter)] == [["image/png"]] * 2
    assert (await agent.value("pd.__file__")).startswith(str(project.path / ".venv"))


async def test_a_web_app_serves_cells_until_it_is_cancelled(run_example):
    agent, (posted, _, listed) = await run_example("web_app")
    assert posted.text.endswith("{'id': 1, 'item': 'kettle'}")
    assert listed.text.endswith("[{'id': 1, 'item': 'copper kettle'}]")

    await agent.call("restart")
    assert await agent.value("__import__('httpx').get(f'{url}/orders').json()") == []
    serving, url = await agent.value("[serving, url]")
    assert '"GET /orders HTTP/1.1" 200' in (await agent.task(serving))["text"]

    assert (await agent.cancel(serving))["cancelled"]
    assert await agent.value("shop.app.state.open") is False
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", urlsplit(url).port))


async def test_the_orm_works_in_blocking_and_awaiting_cells(run_example):
    _, replies = await run_example("django_orm")
    values = [reply.text.partition(" = ")[2] for reply in replies]
    assert values == ["<QuerySet ['lamp']>", "0", "2", "['kettle', 'lamp']"]


async def test_a_cluster_runs_functions_from_cells_and_ends_with_the_kernel(run_example):
    agent, (_, first_part, _) = await run_example("cluster")
    assert first_part.text.endswith("(2762, True)")
    assert (await agent.push(kind="task_done", label="primes")).content.endswith("= 9592")
    workers = await agent.value("[nanny.pid for nanny in cluster.workers.values()]")
    assert [is_alive(pid) for pid in workers] == [True, True]
    await agent.call("restart")
    await eventually(lambda: not any(map(is_alive, workers)))


async def test_old_pins_hold_while_gists_and_the_browser_work(run_example, project):
    with Chromium() as chromium:
        project.env["REPLD_CHROME_PORT"] = str(chromium.port)
        agent, (versions, orders) = await run_example("old_pins")
        assert "('1.10." in versions.text and "'10.4')" in versions.text
        assert orders.text.endswith("[{'item': 'kettle', 'units': 4}, {'item': 'lamp', 'units': 12}]")
        assert (await agent.call("count_units", order={"item": " Lamp", "units": "3"})).text == "15"
        assert await agent.value("__import__('websockets.version').version.version") == "10.4"


async def test_a_watcher_in_a_host_with_channels(run_example, project):
    agent, _ = await run_example("watcher")
    await agent.push("march.csv has arrived", kind="inbox")
    question = await agent.push("Archive march.csv?", kind="awaiting_human")
    assert (project.path / "inbox/march.csv").exists()
    project.cli("gate", "answer", question.meta["gate_id"], "yes", check=0)
    await agent.push("march.csv is archived", kind="inbox")
    assert (project.path / "archive/march.csv").exists()


async def test_a_watcher_in_a_host_without_channels(run_example, project):
    agent, [dropped] = await run_example("watcher", "--no-channels")
    heard = dropped.digest

    async def hear(text):
        nonlocal heard
        while text not in heard:
            reply = await agent.call("wait")
            assert not reply.text.startswith("No events"), heard
            heard += f"\n{reply.text}"

    await hear("repld gate answer ")
    assert "march.csv has arrived" in heard
    project.cli("gate", "answer", heard.partition("repld gate answer ")[2].split()[0], "yes", check=0)
    await hear("march.csv is archived")
    assert (project.path / "archive/march.csv").exists()
    assert agent.pushes == []
