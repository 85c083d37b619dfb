"""What a cell gives back."""

import pytest


async def test_output_comes_before_the_numbered_value(kernel):
    reply = await kernel.exec("print('hello')\n6 * 7")
    assert reply.text == "hello\n_1 = 42"
    assert reply.result.structured_content is None
    assert reply.meta.keys() == {"task_id", "done", "spill_path"}
    assert await kernel.run("x = 1") == "(no output)"
    assert await kernel.run("x + 1;") == "(no output)"


async def test_cells_share_a_real_main_module(kernel):
    await kernel.run("import pickle, sys\nclass Point:\n    x = 3")
    assert await kernel.value("[__name__, sys.modules['__main__'].Point is Point]") == ["__main__", True]
    assert await kernel.value("pickle.loads(pickle.dumps(Point())).x") == 3


async def test_top_level_await(kernel):
    code = """
        import asyncio
        async def numbers():
            yield await asyncio.sleep(0, 2)
        found = [n async for n in numbers()]
        await asyncio.sleep(0, found)
    """
    assert await kernel.run(code) == "_1 = [2]"


async def test_result_history(kernel):
    for code in ("'a'", "'b'", "None", "'c'"):
        await kernel.run(code)
    assert await kernel.value("[_, __, ___, _1, _4, '_3' in globals()]") == ["c", "b", "a", "a", "c", False]


async def test_history_keeps_the_last_thousand_results(kernel):
    for number in range(1, 1003):
        await kernel.run(str(number))
    assert await kernel.value("['_2' in globals(), _3, _1002]") == [False, 3, 1002]


async def test_no_display_binds_the_value_itself(kernel):
    assert await kernel.run("no_display([1, 2])") == "(no output)"
    assert await kernel.value("[_, _1]") == [[1, 2], [1, 2]]
    await kernel.run("import asyncio\nx = no_display(await asyncio.sleep(0, 5))\nboth = [no_display(6)]")
    assert await kernel.value("[type(x).__name__, both]") == ["int", [6]]
    assert (await kernel.run("y = no_display(7)\ny")).endswith(" = 7")


async def test_traceback_has_the_cells_source_and_none_of_our_frames(kernel):
    await kernel.run("def half(n):\n    return n / 0")
    for prefix in ("", "import asyncio; await asyncio.sleep(0); "):
        reply = await kernel.exec(f"print('before')\n{prefix}half(4)")
        assert reply.is_error
        assert reply.text.startswith("before\nTraceback (most recent call last):\n")
        assert 'File "<cell 1>", line 2, in half\n    return n / 0' in reply.text
        assert reply.text.endswith("ZeroDivisionError: division by zero\n  n = 4")
        assert reply.text.count('File "') == 2


async def test_getsource_works_on_a_cells_function(kernel):
    source = "def double(n):\n    return n * 2\n"
    await kernel.run(source)
    assert await kernel.value("__import__('inspect').getsource(double)") == source


async def test_future_annotations_last_from_cell_to_cell(kernel):
    await kernel.run("from __future__ import annotations")
    await kernel.run("def f(x: Later): pass")
    assert await kernel.value("f.__annotations__") == {"x": "Later"}


async def test_common_mistakes_get_a_hint(kernel):
    await kernel.run("import asyncio\ndef launch():\n    asyncio.create_task(asyncio.sleep(0))")
    for code, advice in [
        ("!ls", "subprocess.run"),
        ("%time 1", "magics"),
        ("!pip install x", "uv add"),
        ("launch()", "defer(coro)"),
        ("await asyncio.sleep(0); asyncio.run(asyncio.sleep(0))", "use `await`"),
        ("asyncio.sleep(0)", "has not run"),
        ("import not_installed_anywhere", "The kernel runs"),
    ]:
        hints = [line for line in (await kernel.exec(code)).text.splitlines() if line.startswith("Hint: ")]
        assert len(hints) == 1 and advice in hints[0], (code, hints)


async def test_a_slow_cell_becomes_a_task(kernel):
    await kernel.run("import threading; go = threading.Event()")
    task_id = await kernel.begin("print('early')\ngo.wait()\n'late'", at="go.wait()")
    running = await kernel.task(task_id)
    assert (running["done"], running["text"], running["where"]) == (False, "early\n", "<cell 2>, line 2: go.wait()")
    await kernel.run("go.set()")
    assert (await kernel.finished(task_id))["text"] == "early\n_2 = 'late'\n"


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        ("exec", {}, "`code`"),
        ("exec", {"code": 5}, "`code`"),
        ("exec", {"code": "1", "timeout": "soon"}, "`timeout`"),
        ("exec", {"code": "1", "timeout": -1}, "`timeout`"),
        ("exec", {"code": "1", "timout": 3}, "`timout`"),
        ("exec", {"code": "#" * 1_000_001}, "limit is 1,000,000"),
        ("get_task", {"task_id": "nope"}, "no task 'nope'"),
        ("cancel", {"task_id": "nope"}, "no task 'nope'"),
    ],
)
async def test_a_bad_call_names_its_fault(shared_agent, tool, arguments, named):
    reply = await shared_agent.call(tool, **arguments)
    assert reply.is_error and named in reply.text


async def test_resources_list_variables_and_tasks(kernel):
    await kernel.run("rows = [1, 2, 3]; limit = 7")
    assert "rows: list len 3 [cell 1, agent (mcp)]\nlimit: int 7 [cell 1" in await kernel.resource("repld://vars")
    assert '"label": "rows = [1, 2, 3]; limit = 7", "state": "done"' in await kernel.resource("repld://tasks")


async def test_library_frames_are_folded_and_stay_within_reach(kernel):
    text = (await kernel.exec("import json\njson.loads('[nope]')")).text
    assert "json.loads('[nope]')" in text and "frames in json …]" in text and text.count('File "') == 2
    assert "in decode" in await kernel.run("import sys, traceback; traceback.print_exception(sys.last_value)")


async def test_only_a_blocking_timeout_on_the_loop_gets_the_hint(kernel):
    await kernel.run("import asyncio\ndef fetch(): raise TimeoutError")
    assert "Hint" in (await kernel.exec("await asyncio.sleep(0); fetch()")).text
    assert "Hint" not in (await kernel.exec("await asyncio.wait_for(asyncio.sleep(1), 0)")).text
    assert "Hint" not in (await kernel.exec("fetch()")).text
