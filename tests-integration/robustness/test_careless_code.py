"""Whatever a task does wrong costs that task at most."""

from harness import eventually

BYSTANDER = """
    import asyncio, io, os, sys, time
    ticks = []
    @every(0.005)
    async def bystander():
        ticks.append(1)
"""


async def assert_unharmed(kernel):
    assert await kernel.run("print('out'); print('err', file=sys.stderr)") == "out\nerr"
    before = await kernel.value("await asyncio.to_thread(len, ticks)")
    await eventually(lambda: kernel.value(f"len(ticks) > {before}"))


async def test_fifty_sleeping_cells_delay_nothing(kernel):
    await kernel.run(BYSTANDER)
    sleepers = [(await kernel.exec("time.sleep(100)", timeout=0)).json["task_id"] for _ in range(50)]
    assert await kernel.value("1 + 1") == 2
    await assert_unharmed(kernel)
    assert {(await kernel.task(sleeper))["state"] for sleeper in sleepers} == {"running"}


async def test_exceptions_that_end_programs_end_only_their_task(kernel):
    await kernel.run(BYSTANDER)
    for error in ("SystemExit(3)", "KeyboardInterrupt", "StopIteration", "GeneratorExit"):
        await assert_ends_only_its_task(kernel, error)


async def assert_ends_only_its_task(kernel, error):
    name = error.partition("(")[0]
    await kernel.run(f"def blocking(): raise {error}\nasync def awaiting(): raise {error}")
    for code in ("blocking()", "await awaiting()"):
        reply = await kernel.exec(code)
        assert reply.is_error and name in reply.text
    await kernel.run("""
        for function in (blocking, awaiting):
            defer(function)
            every(60)(function)
        stray = asyncio.create_task(awaiting())
        asyncio.get_running_loop().call_soon(blocking);
    """)
    for label in ("blocking", "awaiting"):
        await kernel.push(name, kind="task_done", label=label)
        await kernel.push(name, kind="every", label=label)
    await eventually(lambda: len(kernel.pushed(name, kind="bg_task_error")) == 2)
    await assert_unharmed(kernel)


async def test_tampering_does_not_outlast_its_cell(kernel):
    await kernel.run(BYSTANDER)
    for code in (
        "asyncio.get_event_loop().stop()",
        "asyncio.get_running_loop().stop(); await asyncio.sleep(0.01)",
        "asyncio.get_event_loop().close()",
        "await (loop := asyncio.get_running_loop()).shutdown_default_executor(); await loop.shutdown_asyncgens()",
        "asyncio.set_event_loop(None)",
        "sys.stdout = io.StringIO(); sys.stderr = None",
        "del sys.stdout",
        "sys.stdout.close(); sys.stderr.buffer.close()",
        "sys.stdout = io.TextIOWrapper(sys.stdout.detach(), encoding='utf-8')",
        "os.chdir('/'); os.umask(0o777)",
        "sys.exit()",
        "exit(0)",
    ):
        await kernel.run(code)
        await assert_unharmed(kernel)


async def test_bad_reprs_and_bad_exceptions(kernel):
    await kernel.run(BYSTANDER)
    await kernel.run("""
        class Broken(Exception):
            def __repr__(self): raise OSError('no repr')
            __str__ = __repr__
    """)
    assert "repr raised OSError: no repr" in await kernel.run("Broken()")
    assert await kernel.value("type(_).__name__") == "Broken"
    assert "Broken" in (await kernel.exec("raise Broken()")).text
    assert len(await kernel.run("list(range(1_000_000))")) <= 8000
    hanging = await kernel.begin("class Slow:\n    def __repr__(self): time.sleep(60)\nSlow()", at="sleep")
    assert (await kernel.cancel(hanging))["cancelled"]
    await assert_unharmed(kernel)


async def test_deep_recursion_loses_no_output(kernel):
    await kernel.run(BYSTANDER)
    reply = await kernel.exec(
        "def dive(n):\n    global depth; depth = n\n    print(n, '.' * 200)\n    dive(n + 1)\ndive(0)"
    )
    assert reply.is_error and reply.text.split("\n")[-2].startswith("RecursionError")
    with open(reply.meta["spill_path"]) as spill:
        numbers = [int(line.split()[0]) for line in spill if line[0].isdigit()]
    assert numbers[: await kernel.value("depth")] == list(range(await kernel.value("depth")))
    assert (await kernel.exec("(" * 5000 + ")" * 5000)).is_error
    assert (await kernel.exec("+".join(["x"] * 100_000))).is_error
    await assert_unharmed(kernel)


async def test_a_forked_child_ends_with_the_cell(kernel):
    await kernel.run(f"{BYSTANDER}\n    import warnings; warnings.simplefilter('ignore')")
    start = "pid = os.fork()\nif pid: status = os.waitpid(pid, 0)[1] >> 8\nelse: print('child')\n"
    for ending, text, status in (
        ("", "child", 0),
        ("if pid: await asyncio.sleep(0.01)", "child", 0),
        ("if not pid: sys.exit(0)", "child", 0),
        ("if not pid: (file := open('child.txt', 'w')).write('unflushed'); sys.exit('why')", "child\nwhy", 1),
    ):
        assert (await kernel.run(start + ending), await kernel.value("status")) == (text, status)
        await assert_unharmed(kernel)
    assert (kernel.project.path / "child.txt").read_text() == "unflushed"


async def test_running_out_of_descriptors_is_survived(kernel):
    await kernel.run(BYSTANDER)
    reply = await kernel.exec("""
        import resource
        resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100))
        files = []
        while True: files.append(open(os.devnull))
    """)
    assert reply.is_error and "Too many open files" in reply.text
    await kernel.run("files.clear()")
    await assert_unharmed(kernel)


async def test_a_replaced_stream_is_restored_beside_a_long_cell_but_its_redirect_is_not(kernel):
    await kernel.run(
        f"{BYSTANDER}\n    import contextlib, threading; first, second = threading.Event(), threading.Event()"
    )
    long = await kernel.begin(
        "first.wait()\nwith contextlib.redirect_stdout(io.StringIO()) as caught:\n    second.wait(); print('mine')"
    )
    await kernel.run("sys.stdout = None")
    await assert_unharmed(kernel)
    await kernel.run("threading.Timer(0.2, first.set).start()")

    async def redirected():
        return "second.wait" in (await kernel.task(long))["where"]

    await eventually(redirected)
    await kernel.run("1")
    await kernel.run("second.set()")
    await kernel.finished(long)
    assert await kernel.value("caught.getvalue()") == "mine\n"


async def test_nest_asyncio_cannot_put_a_second_thread_on_the_loop(kernel):
    await kernel.run(BYSTANDER)
    await kernel.run("import nest_asyncio; nest_asyncio._patch_loop(asyncio.get_event_loop())")
    assert await kernel.value("asyncio.get_event_loop().run_until_complete(asyncio.sleep(0.1, 5))") == 5
    assert await kernel.value("type(asyncio.get_event_loop()).run_until_complete.__module__") != "nest_asyncio"
    await assert_unharmed(kernel)
    assert await kernel.pushes_so_far() == []
