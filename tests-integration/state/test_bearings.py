"""What an agent is told about the kernel's state, and the memory that results may hold."""


async def test_a_new_agent_is_told_what_is_there(project, connect):
    project.env.pop("REPLD_PYTHON", None)
    project.cli("exec", "import json\nmodel = {}", check=0)
    agent = await connect()
    digest = (await agent.exec("1")).digest
    assert "already holds 1 variable (model)" in digest and "no .venv" in digest
    assert not (await agent.exec("2")).digest


async def test_state_describes_variables_without_running_code_or_showing_strings(cleared):
    await cleared.run("""
        import numpy as np
        from json import loads
        class Trap(list):
            def __len__(self): raise SystemExit
            __repr__ = __sizeof__ = __iter__ = __getattribute__ = __len__
        trap, grid, note, pin = Trap([1]), np.zeros((1000, 1000)), "private words", 4711
        rows = [{"id": n, "name": f"name {n}"} for n in range(20_000)]
        async def fetch(url, token="private words", *, retries=3): pass
        ticker = every(3600, label="poll")(lambda: None)
        repld.checkpoint("early", only="note")
    """)
    text = await cleared.run("repld.state()")
    await cleared.cancel("poll")
    for line in (
        "Imports: numpy as np, loads\n",
        "trap: Trap len 1 [cell ",
        "grid: ndarray shape (1000, 1000), 7.6 MB, float64 [",
        "fetch: function async (url, token=…, *, retries=…) [",
        "every: poll",
        "Checkpoints: early (",
    ):
        assert line in text
    assert "private" not in text and "4711" not in text
    assert 4 < float(text.partition("rows: list len 20,000, ")[2].partition(" MB")[0]) < 8


async def test_state_is_bounded_and_keeps_the_largest(cleared):
    await cleared.run("big = bytes(10**6); globals().update({f'v{n}': n for n in range(5000)})")
    text = await cleared.run("repld.state()")
    assert len(text) < 6000 and "v4999: int" in text and " more" in text and "big: bytes" in text


async def test_overlapping_cells_each_get_their_own_names(cleared):
    await cleared.run("import asyncio; go = asyncio.Event()")
    task_id = await cleared.begin("early = []\nawait go.wait()", at="go.wait")
    await cleared.run("other = []")
    await cleared.run("await asyncio.sleep(0); go.set()", now=True)
    await cleared.finished(task_id)
    lines = dict(line.split(": ", 1) for line in (await cleared.run("print(repld.state())")).splitlines()[1:])
    cells = [int(lines[name].partition("[cell ")[2].partition(",")[0]) for name in ("go", "early", "other")]
    assert cells == [cells[0], cells[0] + 1, cells[0] + 2]


async def test_history_finds_cells_across_a_restart(cleared):
    await cleared.exec("needle = 1\nundefined")
    await cleared.call("restart")
    await cleared.run("needle = 2")
    first, second = (await cleared.run("print(repld.history('needle'))")).split("\n\n")
    assert " of kernel " in first and first.endswith("failed\nneedle = 1\nundefined")
    assert second == "# cell 1, agent (mcp)\nneedle = 2"
    assert "No cell contains" in await cleared.run("repld.history('haystack')")


async def test_old_results_share_a_budget_and_say_why_they_are_gone(cleared):
    await cleared.run("from repld_kernel import limits; limits.RESULT_BYTES = 2_500_000; kept = bytes(3_000_000)")
    named = int((await cleared.run("1")).partition(" ")[0][1:]) + 1
    await cleared.run("kept;")
    for _ in range(6):
        await cleared.run("bytes(1_000_000);")
    there = f"[f'_{{n}}' in globals() for n in range({named - 1}, {named + 7})]"
    assert await cleared.value(there) == [True, True, False, True, True, True, True, True]
    await cleared.run("del kept")
    assert f"_{named} was dropped: it took 2.9 MB" in (await cleared.exec(f"len(_{named})")).text


async def test_results_leave_a_users_underscore_alone_and_built_ins_come_back(cleared):
    await cleared.run("for _ in range(2): pass\n41")
    assert await cleared.value("_") == 41
    await cleared.run("from gettext import gettext as _\n42")
    assert await cleared.value("_('word')") == "word"
    await cleared.run("del _\n43")
    await cleared.run("import gettext; gettext.install('app'); notify = 1")
    await cleared.run("del notify\n44")
    assert await cleared.value("[_('word'), notify is repld.notify]") == ["word", True]
    await cleared.run("del __builtins__._")


async def test_a_warning_names_the_largest_variables_before_memory_runs_out(cleared):
    await cleared.run("""
        from repld_kernel import memory
        huge = bytes(5_000_000)
        memory.read = lambda: {"used": 900 << 20, "available": 100 << 20, "limit": 1 << 30}
    """)
    assert "100 MB of 1.0 GB is left" in (await cleared.push("Largest: huge (4.8 MB)", kind="memory")).content
