"""A breakpoint pauses its task, and nothing else."""

import pytest

from harness import eventually

SET_UP = """
    import asyncio, pdb, sqlite3, threading
    def double(n):
        return n * 2
    def work(n):
        mine = threading.get_ident()
        breakpoint()
        n = double(n)
        return n + 1
    async def later(n):
        mine = threading.get_ident()
        breakpoint()
        n = double(await asyncio.sleep(0.01, n))
        return n + 1
    ticks = []
    @every(0.005)
    async def bystander(): ticks.append(1)
    db = sqlite3.connect(':memory:')
"""
CELLS = ["work(1)", "await later(1)", "asyncio.run(later(1))", "await asyncio.to_thread(work, 1)"]
JOBS = ["defer(lambda: work(1))", "defer(later(1))"]


@pytest.fixture
async def kernel(kernel):
    await kernel.run(SET_UP)
    return kernel


async def pause(kernel, code):
    """The paused task's id, and the report of the stop."""
    reply = await kernel.exec(code)
    if code.startswith("defer"):
        push = await kernel.push(kind="task_paused")
        return push.meta["task_id"], push.content
    assert reply.json["state"] == "paused" and not reply.digest
    return reply.json["task_id"], reply.json["text"]


@pytest.mark.parametrize("code", CELLS + JOBS)
async def test_look_change_step_and_resume(kernel, code):
    task_id, report = await pause(kernel, code)
    assert "    breakpoint()\n" in report.partition("\n>")[2] and "  n = 1\n" in report
    assert await kernel.value("mine == threading.get_ident()", at=task_id)
    assert await kernel.value("await asyncio.sleep(0.001, n)", at=task_id) == 1
    assert await kernel.value("db.execute('select 1').fetchone()") == [1]
    before = await kernel.value("await asyncio.sleep(0, len(ticks))")
    await eventually(lambda: kernel.value(f"len(ticks) > {before}"))
    await kernel.run("n = 10", at=task_id)
    assert "n = double(" in (await kernel.run(f"repld.step({task_id!r})")).partition("\n>")[2].partition("\n")[0]
    assert ", in double\n" in await kernel.run(f"repld.step({task_id!r}, into=True)")
    assert await kernel.value("n", at=f"{task_id}:1") == 10
    assert "  n = 20" in await kernel.run("repld.step()")
    await kernel.run(f"repld.resume({task_id!r})")
    assert (await kernel.finished(task_id))["text"].endswith(" = 21\n")
    assert await kernel.value("__import__('sys').gettrace() is None")


@pytest.mark.parametrize("code", CELLS + JOBS)
async def test_cancel_ends_a_paused_task(kernel, code):
    task_id, _ = await pause(kernel, code)
    assert (await kernel.cancel(task_id))["cancelled"]
    assert (await kernel.task(task_id))["state"] == "cancelled"
    assert await kernel.value("await asyncio.sleep(0, 1)") == 1


async def test_the_branches_of_a_gather_pause_one_at_a_time(kernel):
    task_id, _ = await pause(kernel, "await asyncio.gather(later(1), later(2))")
    assert await kernel.value("n", at=task_id) == 1
    assert "  n = 2\n" in await kernel.run("repld.resume()")
    await kernel.run("repld.resume()")
    assert (await kernel.finished(task_id))["text"].endswith("[3, 5]\n")


async def test_a_handler_pauses_under_a_name_of_its_own(kernel):
    await kernel.run("task = asyncio.create_task(asyncio.wait_for(go.wait(), 9)) if (go := asyncio.Event()) else 0")
    await kernel.run("async def handler():\n    await go.wait(); results.append(await later(1))\nresults = []")
    await kernel.run("task = asyncio.create_task(handler())")
    await kernel.run("go.set()")
    task_id = (await kernel.push("breakpoint in later", kind="task_paused")).meta["task_id"]
    await kernel.run("repld.resume()")
    assert (await kernel.finished(task_id))["state"] == "done"
    await eventually(lambda: kernel.value("results == [3]"))


async def test_pauses_on_one_thread_end_in_reverse_order(kernel):
    outer, _ = await pause(kernel, "work(1)")
    inner, _ = await pause(kernel, "pdb.set_trace(); x = 1")
    assert f"Task {inner}" in (await kernel.exec(f"repld.resume({outer!r})")).text
    dependent = await kernel.queue("x", behind=inner)
    for task_id in (inner, outer):
        await kernel.run(f"repld.resume({task_id!r})")
        assert (await kernel.finished(task_id))["state"] == "done"
    assert (await kernel.finished(dependent))["text"].endswith("= 1\n")
    assert "No task is paused" in (await kernel.exec("repld.step()")).text


async def test_pdbs_entries_open_no_gate(kernel):
    text = await kernel.run("try: double(None)\nexcept TypeError: pdb.post_mortem()")
    assert "in double" in text and await kernel.value("n", at="error") is None
    task_id, report = await pause(kernel, "pdb.runcall(double, 4)")
    await kernel.run("repld.resume()")
    assert "in double" in report and (await kernel.finished(task_id))["text"].endswith("= 8\n")
    assert kernel.pushed(kind="awaiting_human") == []


async def test_a_pause_is_no_blocked_loop_and_a_restart_ends_it(project, connect):
    project.env |= {"REPLD_LOOP_BLOCK_THRESHOLD": "0.5", "REPLD_LOOP_KILL_THRESHOLD": "0.5"}
    agent = await connect()
    await agent.run(SET_UP)
    task_id, _ = await pause(agent, "defer(later(1))")
    await eventually(lambda: agent.value("len(ticks) > 200"))
    assert (await agent.task(task_id))["state"] == "paused" and not agent.pushed(task_id=task_id, kind="loop_kill")
    paused = project.cli("exec", "work(5)", check=1)
    assert "Paused at <cell 1>" in paused.stdout + paused.stderr
    assert project.cli("exec", "--at", "work(5)", "n", check=0).stdout == "5\n"
    assert "did not stop" not in (await agent.call("restart")).text
