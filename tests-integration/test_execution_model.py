"""Ordinary semantics, concurrency and real interrupts, all in one kernel."""

from harness import eventually


async def test_sqlite_is_shared_by_blocking_and_awaiting_cells(kernel):
    await kernel.run(
        "import asyncio, sqlite3, time\ndb = sqlite3.connect(':memory:')\ndb.execute('create table t (n)')"
    )
    for _ in range(5):
        await kernel.run("await asyncio.sleep(0); db.execute('insert into t values (1)')")
        await kernel.run("time.sleep(0.04); db.execute('insert into t values (1)')")
    assert await kernel.value("db.execute('select sum(n) from t').fetchone()") == [10]


async def test_decimal_and_context_variables_last_also_if_set_beside_a_running_cell(kernel):
    await kernel.run("import asyncio, contextvars, decimal\nuser = contextvars.ContextVar('user', default='nobody')")
    await kernel.run("decimal.getcontext().prec = 3")
    await kernel.run("await asyncio.sleep(0); token = user.set('ada')")
    assert await kernel.value("[str(decimal.Decimal(1) / 3), user.get()]") == ["0.333", "ada"]
    await kernel.run("user.reset(token)")
    assert await kernel.value("user.get()") == "nobody"

    await kernel.run("go = asyncio.Event()")
    waiting = await kernel.begin("await go.wait()")
    await kernel.run("user.set('ada')")
    assert await kernel.value("user.get()") == "ada"
    await kernel.run("go.set()")
    await kernel.finished(waiting)
    assert await kernel.value("user.get()") == "ada"


async def test_asyncio_run_then_create_task(kernel):
    assert await kernel.run("import asyncio\nasyncio.run(asyncio.sleep(0.05, 'own loop'))") == "_1 = 'own loop'"
    await kernel.run("task = asyncio.create_task(asyncio.sleep(0, 'shared loop'))")
    assert await kernel.value("await task") == "shared loop"
    await kernel.run("from asyncio import gather as together\nimport asyncio as aio")
    await kernel.run("both = aio.gather(aio.sleep(0, 1), aio.sleep(0, 2))")
    assert await kernel.value("await both") == [1, 2]
    assert await kernel.value("asyncio.get_event_loop().run_until_complete(asyncio.sleep(0, 3))") == 3


async def test_another_librarys_gather_does_not_put_a_cell_on_the_loop(kernel):
    code = """
        import asyncio
        class Cluster:
            def gather(self):
                return asyncio.run(asyncio.sleep(0, 'fine'))
        client = Cluster()
        client.gather()
    """
    assert await kernel.run(code) == "_1 = 'fine'"


async def test_everything_carries_on_during_a_blocking_cell(kernel):
    await kernel.run("""
        import asyncio, socket, time
        ticks = []
        @every(0.01)
        async def tick():
            ticks.append(1)
        async def greet(reader, writer):
            writer.write(b'hello')
            writer.close()
        server = await asyncio.start_server(greet, '127.0.0.1', 0)
        def call():
            with socket.create_connection(server.sockets[0].getsockname()) as connection:
                return connection.recv(5).decode()
    """)
    assert await kernel.value("call()") == "hello"
    sleeper = await kernel.begin("time.sleep(30)", at="sleep")
    before = await kernel.value("len(ticks)")
    await eventually(lambda: kernel.value(f"len(ticks) > {before} + 3"))
    assert await kernel.value("call()") == "hello"
    assert await kernel.value("await asyncio.sleep(0, 'awaited')") == "awaited"
    assert (await kernel.cancel(sleeper))["cancelled"]


async def test_a_blocking_cell_runs_while_an_awaiting_one_blocks_the_loop(kernel):
    stuck = await kernel.begin("import asyncio, time\nawait asyncio.sleep(0)\ntime.sleep(30)", at="time.sleep")
    assert await kernel.value("1 + 1") == 2
    assert (await kernel.cancel(stuck))["cancelled"]


async def test_cancel_stops_a_busy_loop_and_runs_its_finally(kernel):
    task_id = await kernel.begin("try:\n    kept = 1\n    while True: pass\nfinally:\n    kept += 1", at="while True")
    reply = await kernel.call("cancel", task_id=task_id)
    assert reply.json["cancelled"] is True and reply.meta["cancelled"] is True
    assert (await kernel.task(task_id))["state"] == "cancelled"
    assert await kernel.value("kept") == 2
    assert (await kernel.cancel(task_id))["cancelled"] is False
