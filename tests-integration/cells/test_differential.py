"""Programs give the same output and files as cells, among busy neighbours, as they do in plain Python."""

import random
import subprocess
import sys
from pathlib import Path

import pytest

from harness import eventually
from harness.installing import program, uv

PROGRAMS = Path(__file__).parent / "programs"
LIBRARIES = "sqlalchemy[asyncio] aiosqlite django joblib polars pyarrow duckdb trio gevent playwright uvloop pyfakefs"

# One loop for all the cells that await, and otherwise a script.
PLAIN_PYTHON = """
def main():
    import ast, asyncio, inspect, sys
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    for cell in open(sys.argv[1]).read().split("# %%\\n"):
        code = compile(cell, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        value = eval(code, globals())
        if code.co_flags & inspect.CO_COROUTINE:
            loop.run_until_complete(value)
main()
"""
NEIGHBOURS = """
    def start_neighbours():
        import asyncio
        async def echo(reader, writer):
            while line := await reader.readline():
                writer.write(line)
        async def serve_and_call():
            server = await asyncio.start_server(echo, "127.0.0.1")
            reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
            while True:
                writer.write(b"ping\\n")
                print(await reader.readline())
                await asyncio.sleep(0.005)
        defer(serve_and_call())
        every(0.005)(lambda: print("tick"))
    def hold_main(seconds):
        import contextlib, decimal, io, time
        with contextlib.redirect_stdout(io.StringIO()), decimal.localcontext(prec=2):
            time.sleep(seconds)
    start_neighbours()
"""


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.suffix in (".txt", ".log", ".csv")}


async def assert_same_as_plain_python(agent, project, source, seed):
    python = await agent.value("__import__('sys').executable")
    plain = project.sandbox / f"plain-{source.name}-{seed}"
    plain.mkdir()
    expected = subprocess.check_output([python, "-u", "-c", PLAIN_PYTHON, source], cwd=plain, text=True)
    (folder := project.path / plain.name).mkdir()
    await agent.run(f"__import__('os').chdir({plain.name!r})")
    await agent.run(NEIGHBOURS)
    chance, output = random.Random(seed), ""
    for cell in source.read_text().split("# %%\n"):
        if chance.random() < 0.7:
            await agent.exec(f"hold_main({chance.choice([0.005, 0.03, 0.08])})", timeout=0)
        task = await agent.finished((await agent.exec(cell)).meta["task_id"])
        assert task["state"] == "done", task
        output += task["text"]
    assert [push for push in await agent.pushes_so_far() if push.meta["kind"] != "task_done"] == []
    await agent.call("restart")
    assert output == expected != ""
    assert files_in(folder) == files_in(plain)


@pytest.mark.parametrize("source", sorted(PROGRAMS.glob("standard/*")), ids=lambda path: path.name)
async def test_the_standard_library(kernel, source):
    await assert_same_as_plain_python(kernel, kernel.project, source, seed=1)


@pytest.fixture(scope="module")
def python_with_libraries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries")
    uv("venv", folder, "--python", sys.executable)
    uv("pip", "install", "--python", folder, *LIBRARIES.split())
    return str(folder / "bin/python")


@pytest.fixture
async def agent(project, connect, python_with_libraries):
    project.env["REPLD_PYTHON"] = python_with_libraries
    return await connect()


@pytest.mark.heavy
@pytest.mark.parametrize("source", sorted(PROGRAMS.glob("*/*")), ids=lambda path: path.name)
async def test_libraries_and_more_seeds(agent, project, source):
    for seed in (2, 3):
        await assert_same_as_plain_python(agent, project, source, seed)


@pytest.mark.heavy
async def test_a_background_transaction_survives_blocking_cells(agent):
    await agent.run("""
        import asyncio, time, sqlalchemy.ext.asyncio
        async def count():
            engine = sqlalchemy.ext.asyncio.create_async_engine("sqlite+aiosqlite://")
            async with engine.begin() as connection:
                while not finished:
                    await connection.exec_driver_sql("select 1")
            await engine.dispose()
        finished = False
        job = defer(count())
    """)
    for _ in range(10):
        await agent.run("time.sleep(0.03)")
    await agent.run("finished = True")
    assert (await agent.finished(await agent.value("job")))["state"] == "done"


@pytest.mark.heavy
async def test_a_query_cannot_switch_out_of_a_pause_in_sqlalchemys_greenlet(agent):
    paused = await agent.exec("""
        import sqlalchemy.ext.asyncio
        def inside(connection): breakpoint()
        async with sqlalchemy.ext.asyncio.create_async_engine("sqlite+aiosqlite://").connect() as outer:
            await outer.run_sync(inside)
    """)
    task_id = paused.json["task_id"]
    assert "MissingGreenlet" in (await agent.exec("connection.exec_driver_sql('select 1')", at=task_id)).text
    assert (await agent.cancel(task_id))["cancelled"]


@pytest.mark.heavy
async def test_trio_is_cancelled_as_by_ctrl_c(agent):
    await agent.run("""
        import trio
        steps = []
        async def main(seconds):
            try:
                steps.append('started'); await trio.sleep(seconds)
            finally:
                steps.append('finally')
    """)
    task_id = await agent.begin("trio.run(main, 60)")
    await eventually(lambda: agent.value("steps", now=True))
    assert (await agent.cancel(task_id))["cancelled"]
    assert await agent.value("[trio.run(main, 0), steps][1]") == ["started", "finally"] * 2


@pytest.mark.heavy
async def test_uvloops_policy_leaves_subprocesses_working(agent):
    await agent.run("import asyncio, uvloop; asyncio.set_event_loop_policy(uvloop.EventLoopPolicy())")
    assert await agent.run("print(await (await asyncio.create_subprocess_exec('echo', 'child')).wait())") == "child\n0"


@pytest.mark.heavy
async def test_gevents_patching_is_refused_and_its_greenlets_work(agent):
    reply = await agent.exec("import gevent.monkey; gevent.monkey.patch_all()")
    assert reply.is_error and "Nothing was patched" in reply.text
    assert await agent.value("[__import__('time').sleep(0.1), gevent.spawn(lambda: 5).get()]") == [None, 5]


@pytest.mark.heavy
async def test_playwrights_blocking_api_lasts_across_cells(agent):
    await agent.run(f"""
        import asyncio
        from playwright.sync_api import sync_playwright
        playwright = sync_playwright().start()
        page = playwright.chromium.launch(executable_path={program("chromium")!r}).new_page()
    """)
    assert await agent.value("await asyncio.sleep(0.01, 'awaited')") == "awaited"
    assert await agent.value("page.evaluate('6 * 7')") == 42
    await agent.run("playwright.stop()")
    assert await agent.pushes_so_far() == []
