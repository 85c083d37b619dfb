"""Who hears of what, with channels and without."""

from harness import eventually

HOLD = "import threading; go = threading.Event()"


async def test_completions_go_to_their_client_and_ambient_events_to_all(connect):
    first, second = await connect(), await connect()
    await first.run(HOLD)
    await second.exec("print(1); 1 / 0")  # a cell that ends within its call pushes nothing
    task_id = await first.begin("go.wait(); 'result'")
    await second.run("notify('to all'); go.set()")
    assert "'result'" in (await first.push(kind="task_done", task_id=task_id)).content
    assert [push.content for push in await second.pushes_so_far()] == ["to all"]
    assert first.pushed("to all")


async def test_the_next_reply_digests_each_event_once(kernel):
    await kernel.run(HOLD)
    task_id = await kernel.begin("go.wait(); 'result'")
    kernel.project.cli("exec", "notify('deployed', env='prod'); go.set()", check=0)
    await kernel.push(kind="task_done")
    digest = (await kernel.exec("1")).digest
    assert "[notify env=prod] deployed" in digest and f"[task_done] Task {task_id}" in digest and "'result'" in digest
    assert (await kernel.exec("1")).digest == ""

    # A result that `get_task` has shown is not digested either.
    task_id = (await kernel.exec("import time; time.sleep(0.2)", timeout=0)).json["task_id"]
    assert (await kernel.call("get_task", task_id=task_id, wait=30)).digest == ""
    assert (await kernel.exec("1")).digest == ""


async def test_a_host_without_channels_waits_for_events(connect):
    agent = await connect("--no-channels")
    assert agent.client.protocol_version == "2026-07-28"
    assert (await agent.call("wait", timeout=0.05)).text.startswith("No events in 0.05 s.\n")
    await agent.exec("import time; time.sleep(0.3); 'slow'", timeout=0)
    assert (await agent.call("wait")).text.endswith("_1 = 'slow'")
    assert agent.pushes == []


async def test_events_without_an_agent_reach_the_next_one(project, connect):
    first = await connect()
    await first.run(HOLD)
    task_id = await first.begin("go.wait(); 'orphaned'")
    await first.close()
    project.cli("exec", "notify('while away'); go.set()", check=0)
    second = await connect()
    await second.push("orphaned", kind="task_done", task_id=task_id)
    await second.push("while away")
    assert "while away" in (await second.exec("1")).digest

    await second.run("go.clear()")
    ends_after_the_reconnect = await second.begin("go.wait()")
    await second.close()
    third = await connect()
    assert await third.pushes_so_far() == []
    await third.run("go.set()")
    await third.push(kind="task_done", task_id=ends_after_the_reconnect)


async def test_an_idle_bridge_joins_a_kernel_that_someone_else_starts(project, agent):
    project.cli("exec", "notify('from the shell')", check=0)
    await eventually(lambda: agent.pushed("from the shell"))


async def test_news_of_an_earlier_kernels_state_is_not_handed_on(project, connect):
    init = project.write("repld_init.py", "notify('a result')")
    project.cli("exec", "1", check=0)
    init.unlink()
    project.cli("restart", check=0)
    assert [push.content for push in await (await connect()).pushes_so_far()] == ["a result"]
