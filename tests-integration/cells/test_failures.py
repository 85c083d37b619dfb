"""A failure says which values it failed on, and its frames can be entered."""

import pytest

from harness import eventually

PARSE = """
    def parse(row, factor=2):
        return row['n'] * factor
    def load(rows):
        return [parse(each) for each in rows]
"""


async def test_a_traceback_ends_with_the_values_on_its_line(kernel):
    await kernel.run(PARSE)
    assert (await kernel.exec("load([{'n': 1}, {'m': 4}])")).text.endswith(
        "KeyError: 'n'\n  row = {'m': 4}\n  factor = 2"
    )
    text = (await kernel.exec("rows = [{'n': 1}, {'m': 4}]\ntotal = [row['n'] for row in rows]")).text
    assert "\n  row = {'m': 4}" in text
    assert await kernel.value("row", at="error") == {"m": 4}


async def test_the_values_are_short_masked_and_run_no_code(kernel):
    await kernel.run("""
        import dataclasses, json
        big = list(range(10**6))
        class Lazy(json.JSONEncoder):
            def __repr__(self): raise SystemExit('a query ran')
        @dataclasses.dataclass
        class Account:
            user: str
            password: str
            def check(self, api_key, headers, lazy, huge):
                return self.user, self.password, api_key, headers, lazy.absent, huge
    """)
    call = "Account('ada', 'hunter2!').check('k3Y9' * 6, {'Authorization': 'Bearer ' + 'x7Qp' * 9}, Lazy(), big)"
    values = (await kernel.exec(call)).text.partition("'absent'\n")[2]
    assert "self.user = 'ada'" in values and "huge = [0, 1, 2" in values and len(values) < 600
    assert not any(secret in values for secret in ("hunter2", "k3Y9", "x7Qp"))
    await kernel.run("auth, command = ('ada', 'hunter3!'), ['tool', '--password', 'hunter4!']")
    values = (await kernel.exec("auth + command")).text
    assert "'--password'" in values and "hunter" not in values


async def test_cells_run_in_the_frames_of_the_latest_failure(kernel):
    await kernel.run(PARSE)
    assert "Nothing has failed" in (await kernel.exec("1", at="error")).text
    failed = (await kernel.exec("load([{'m': 4}])")).meta["task_id"]
    assert await kernel.value("[factor * value for value in row.values()]", at="error") == [8]
    assert (await kernel.exec("typo", at="error")).is_error
    await kernel.run("bad = row; factor = 3", at=failed)
    assert await kernel.value("[bad, 'factor' in globals(), type(__import__('sys').last_exc).__name__]") == [
        {"m": 4},
        False,
        "KeyError",
    ]
    assert await kernel.value("factor", at="error") == 3
    assert await kernel.value("each", at=f"{failed}:1") == {"m": 4}
    assert "0: <cell 1>, line 3, in parse" in (await kernel.exec("1", at="error:9")).text
    assert "KeyError" in await kernel.run("repld.state()")


async def test_only_the_latest_failures_frames_stay_alive(kernel):
    await kernel.run("import gc, weakref\nclass Big: pass\ndef fail(big): raise ValueError\nrefs = []")
    code = "fail([big := Big(), refs.append(weakref.ref(big)), globals().pop('big')][0])"
    first = (await kernel.exec(code)).meta["task_id"]
    await kernel.exec(code)
    assert await kernel.value("[gc.collect(), [ref() is None for ref in refs]][1]") == [True, False]
    assert "Only the latest failure's frames are kept" in (await kernel.exec("big", at=first)).text


@pytest.mark.parametrize(
    ("start", "kind"),
    [
        ("defer(lambda: parse({'m': 4}))", "task_done"),
        ("every(60)(lambda: parse({'m': 4}))", "every"),
        ("threading.Timer(0.05, parse, [{'m': 4}]).start()", "bg_task_error"),
        ("async def job():\n async with asyncio.TaskGroup() as g: g.create_task(later())\ndefer(job())", "task_done"),
    ],
)
async def test_background_failures_can_be_entered(kernel, start, kind):
    await kernel.run(f"{PARSE}\n    import asyncio, threading\n    async def later(): parse({{'m': 4}})")
    await kernel.run(start)
    await kernel.push("row = {'m': 4}", kind=kind)
    assert await kernel.value("row", at="error") == {"m": 4}


async def test_a_tools_failure_and_a_tests_can_be_entered(project, agent):
    project.write("gists/shop.py", "def _tool_price(item: str): return {'tea': 1}[item]")
    assert "item = 'mug'" in (await agent.call("price", item="mug")).text
    assert await agent.value("item", at="error") == "mug"
    project.write("test_shop.py", "def test_first():\n    total = 3\n    assert total == 4\ndef test_last(): pass")
    await agent.run("import pytest; pytest.main(['-q', '-p', 'no:cacheprovider', '-p', 'no:xdist', '--pdb'])")
    assert await agent.value("total", at="error") == 3
    assert 'at="error"' in await agent.run("import pdb; pdb.pm()")
    await agent.run("""
        import unittest
        class Shop(unittest.TestCase):
            def test_total(self): total = 5; self.assertEqual(total, 4)
        unittest.main(exit=False);
    """)
    assert await agent.value("total", at="error") == 5


@pytest.mark.parametrize(
    "server",
    [
        """
        import starlette.applications, starlette.routing, uvicorn
        app = starlette.applications.Starlette(routes=[starlette.routing.Route('/', lambda request: parse({'m': 4}))])
        defer(uvicorn.Server(uvicorn.Config(app)).serve([listener]))
        """,
        """
        import http.server
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self): parse({'m': 4})
        server = http.server.ThreadingHTTPServer(None, Handler, bind_and_activate=False)
        server.socket = listener
        defer(server.serve_forever)
        """,
    ],
    ids=["uvicorn", "http.server"],
)
async def test_a_handlers_failure_is_pushed_once_and_can_be_entered(kernel, server):
    await kernel.run(f"{PARSE}\n    import socket; listener = socket.create_server(('127.0.0.1', 0))")
    await kernel.run(server)
    await kernel.run("""
        with socket.create_connection(listener.getsockname()) as client:
            client.sendall(b'GET / HTTP/1.0\\r\\n\\r\\n'); client.recv(100)
    """)
    await eventually(lambda: kernel.pushed(kind="bg_task_error"))
    (push,) = await kernel.pushes_so_far()
    assert "row = {'m': 4}" in push.content and len(push.content) < 1200
    assert await kernel.value("row", at="error") == {"m": 4}


async def test_a_running_tasks_frame_can_be_read(kernel):
    await kernel.run("import time\ndef train():\n    epoch = 7\n    while True: time.sleep(0.01)")
    await kernel.begin("train()", at="sleep")
    assert await kernel.value("epoch", at="train()") == 7
    assert "Only a paused task's locals can be set" in (await kernel.exec("epoch = 0", at="train()")).text


async def test_a_traceback_has_short_paths_and_marks_only_the_failing_line(kernel):
    kernel.project.write(
        "prices.py", "def each(row):\n    return row[0] / row[1]\ndef all_of(rows):\n    return 1 + each(*rows)"
    )
    assert (await kernel.exec("import prices; 1 + prices.all_of([(6, 0)])")).text.splitlines()[1:-2] == [
        '  File "<cell 1>", line 1, in <module>',
        "    import prices; 1 + prices.all_of([(6, 0)])",
        '  File "prices.py", line 4, in all_of',
        "    return 1 + each(*rows)",
        '  File "prices.py", line 2, in each',
        "    return row[0] / row[1]",
        "           ~~~~~~~^~~~~~~~",
    ]
