"""defer, @every, notify and the watchdog."""

import pytest

from harness import eventually


@pytest.mark.parametrize(
    "work",
    [
        "asyncio.sleep(0.01, 5)",
        "five",
        "lambda: five()",
        "lambda: time.sleep(0.01) or 5",
        "asyncio.ensure_future(five())",
    ],
)
async def test_defer_pushes_its_result(kernel, work):
    await kernel.run(f"import asyncio, time\nasync def five(): return 5\ntask_id = defer({work}, label='job')")
    task_id = await kernel.value("task_id")
    push = await kernel.push(kind="task_done", task_id=task_id, label="job")
    assert push.content.endswith(f"_{task_id} = 5")
    assert await kernel.value(f"_{task_id}") == 5
    assert (await kernel.task(task_id))["state"] == "done"


async def test_a_deferred_failure_has_its_traceback_and_output(kernel):
    await kernel.run("async def job():\n    print('working')\n    raise KeyError('k')\ndefer(job())")
    push = await kernel.push(kind="task_done", state="failed", label="job")
    assert "working\nTraceback" in push.content and push.content.endswith("KeyError: 'k'")
    assert [each.meta["kind"] for each in await kernel.pushes_so_far()] == ["task_done"]


@pytest.mark.parametrize("work", ["asyncio.sleep(60)", "lambda: time.sleep(60)", "spin", "lambda: asyncio.sleep(60)"])
async def test_deferred_work_can_be_cancelled(kernel, work):
    await kernel.run(f"import asyncio, time\ndef spin():\n    while True: pass\ntask_id = defer({work})")
    assert (await kernel.cancel(await kernel.value("task_id")))["cancelled"]


async def test_defer_refuses_a_plain_value(kernel):
    assert "defer(lambda: f(x))" in (await kernel.exec("defer(5)")).text


@pytest.mark.parametrize("keyword", ["def", "async def"])
async def test_a_ticker_pushes_values_but_not_none(kernel, keyword):
    await kernel.run(f"""
        ticks = []
        @every(0.01, label='counter')
        {keyword} count():
            ticks.append(1)
            print('tick')
            return 'third' if len(ticks) == 3 else None
    """)
    await eventually(lambda: kernel.value("len(ticks) > 5"))
    assert await kernel.value("[handle.label for handle in every.list()]") == ["counter"]
    assert await kernel.run("count.cancel()") == "(no output)"
    assert [(push.content, push.meta) for push in await kernel.pushes_so_far()] == [
        ("counter: third", {"kind": "every", "label": "counter"})
    ]
    assert await kernel.value("every.list()") == []
    assert (await kernel.task("ambient"))["text"].startswith("tick\n" * 5)


async def test_the_first_tick_is_immediate_unless_delayed(kernel):
    await kernel.run("every(3600, 'later', delay=3600)(lambda: 1); every(3600, 'now')(lambda: 2)")
    await kernel.push(label="now")
    assert await kernel.value("{handle.label: handle.ticks for handle in every.list()}") == {"later": 0, "now": 1}
    await kernel.run("every.cancel_all()")
    assert await kernel.value("every.list()") == []


async def test_running_a_cell_again_replaces_its_ticker(kernel):
    for _ in range(3):
        await kernel.run("@every(60)\ndef poll(): pass\nevery(60)(lambda: None)\nevery(60)(lambda: print())")
    assert await kernel.value("len(every.list())") == 3


async def test_a_blocking_tick_leaves_the_loop_free(kernel):
    await kernel.run("import asyncio, threading, time\ninside = threading.Event()")
    await kernel.run("@every(1)\ndef slow():\n    inside.set()\n    time.sleep(100)\ninside.wait()")
    assert await kernel.value("await asyncio.sleep(0, 'free')") == "free"


async def test_a_repeated_error_is_pushed_once_and_then_counted(kernel):
    await kernel.run("""
        ticks = []
        @every(0.002)
        def flaky():
            ticks.append(1)
            if len(ticks) <= 12:
                raise OSError(f'attempt {len(ticks)}')
    """)
    await kernel.push("recovered")
    first, counted, recovered = (push.content for push in kernel.pushed(kind="every"))
    assert "raise OSError" in first and first.endswith("OSError: attempt 1\n  ticks = [1]")
    assert "failed 10 times" in counted and "12 times" in recovered


async def test_a_tick_may_cancel_its_own_ticker(kernel):
    await kernel.run("@every(0.01, delay=0.05)\ndef once():\n    once.cancel()\n    return 'last words'")
    await kernel.push("last words")
    assert await kernel.value("every.list()") == []


@pytest.mark.parametrize(
    "decorator", ["@every", "@every()", "@every(0)", "@every(-1)", "@every('5')", "@every(1, delay=-1)"]
)
async def test_every_needs_a_positive_interval(shared_agent, decorator):
    reply = await shared_agent.exec(f"{decorator}\ndef tick(): pass")
    assert reply.is_error and ("seconds" in reply.text or "interval" in reply.text)


async def test_notify_carries_only_its_own_meta_from_any_thread(kernel):
    await kernel.run("import threading\nthreading.Thread(target=notify, args=['bare']).start()")
    assert (await kernel.push("bare")).meta == {}
    await kernel.run("notify('built', kind='ci', count=3, ok=True)")
    assert (await kernel.push("built")).meta == {"kind": "ci", "count": "3", "ok": "true"}


async def test_an_uncaught_background_error_is_pushed_even_if_a_variable_holds_the_task(kernel):
    await kernel.run("import asyncio\nasync def boom(why): raise ValueError(why)")
    await kernel.run("""
        handled = asyncio.create_task(boom('handled'))
        await asyncio.sleep(0.3)
        await asyncio.gather(handled, return_exceptions=True)
    """)
    await kernel.run("held = asyncio.create_task(boom('held')); asyncio.create_task(boom('dropped'));")
    for why in ("held", "dropped"):
        await kernel.push(f"ValueError: {why}", kind="bg_task_error")
    assert len(await kernel.pushes_so_far()) == 2


async def test_the_watchdog_kills_background_work_but_never_a_cell(project, connect):
    project.env |= {"REPLD_LOOP_BLOCK_THRESHOLD": "0.1", "REPLD_LOOP_KILL_THRESHOLD": "0.3"}
    agent = await connect()
    assert await agent.run("import asyncio, time\nawait asyncio.sleep(0)\ntime.sleep(1.5)\n'whole'") == "_1 = 'whole'"
    assert "<cell 1>, line 3: time.sleep(1.5)" in (await agent.push(kind="loop_blocked")).content
    assert agent.pushed(kind="loop_kill") == []

    await agent.run("async def spin():\n    while True: pass\ndefer(spin(), 'spinner')")
    assert "while True: pass" in (await agent.push(kind="loop_kill", label="spinner")).content
    await agent.push(kind="task_done", state="cancelled", label="spinner")
    await agent.run("stray = asyncio.create_task(spin())")
    assert await agent.value("(await asyncio.wait([stray]), stray.cancelled())[1]") is True
