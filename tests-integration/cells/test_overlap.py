"""A cell gives what it would have given alone, whatever else is running."""

import pytest

from harness import eventually

# `hold()` blocks until the test calls `release`, and touches nothing that another cell could use.
SET_UP = """
    import asyncio, contextlib, decimal, io, os, pathlib, sqlite3, sys, threading, time
    def hold(name='go'):
        while not os.path.exists(name): time.sleep(0.005)
        os.unlink(name)
    async def pause(name='go'):
        while not os.path.exists(name): await asyncio.sleep(0.005)
        os.unlink(name)
"""


@pytest.fixture
async def kernel(kernel):
    await kernel.run(SET_UP)
    kernel.release = lambda name="go": kernel.project.write(name, "")
    return kernel


@pytest.mark.parametrize("wait", ["hold()", "await pause()"])
async def test_a_cell_waits_for_the_one_that_changes_its_variable(kernel, wait):
    await kernel.run("prices = [10, 20, -999]")
    slow = await kernel.begin(f"{wait}; prices = [p for p in prices if p > 0]")
    mean = await kernel.queue("sum(prices) / len(prices)", behind=slow)
    where = (await kernel.task(mean))["where"]
    assert "may change `prices`" in where and "now" in where
    assert await kernel.value("len(prices)", now=True) == 3
    unrelated = await kernel.exec("1 + 1")
    assert unrelated.text.endswith("= 2") and slow in unrelated.notes
    kernel.release()
    assert (await kernel.finished(mean))["text"].endswith("= 15.0\n")


@pytest.mark.parametrize("call", ["cleaning.clean(rows, hold)", "cleaner.run(rows, hold)"])
async def test_a_cell_waits_for_a_project_function_that_modifies_its_list(kernel, call):
    module = """
        def drop_negative(rows): rows[:] = [row for row in rows if row > 0]
        def clean(rows, wait): wait(); drop_negative(rows)
        def total(rows, wait): wait(); return sum(rows)
        class Cleaner:
            def run(self, rows, wait): clean(rows, wait)
    """
    kernel.project.write("cleaning.py", module)
    await kernel.run("import cleaning; cleaner = cleaning.Cleaner(); rows = [1, 2, -9]")
    reading = await kernel.begin("cleaning.total(rows, hold)")
    assert await kernel.value("sum(rows)") == -6
    kernel.release()
    await kernel.finished(reading)
    total = await kernel.queue("sum(rows)", behind=await kernel.begin(call))
    kernel.release()
    assert (await kernel.finished(total))["text"].endswith("= 3\n")


async def test_a_cell_waits_for_a_library_and_a_file_behind_a_project_function(kernel):
    module = """
        import numpy
        TOTAL = 'total.txt'
        def mix(rows, wait): wait(); numpy.random.shuffle(rows)
        def publish(wait):
            wait()
            with open(TOTAL, 'w') as file: file.write('new')
    """
    kernel.project.write("steps.py", module)
    await kernel.run("import steps; rows = list(range(99))")
    for call, reader in (
        ("mix(rows, hold)", "rows != sorted(rows)"),
        ("publish(hold)", "bool(open('total.txt').read())"),
    ):
        waiting = await kernel.queue(reader, behind=await kernel.begin(f"steps.{call}"))
        kernel.release()
        assert (await kernel.finished(waiting))["text"].endswith("= True\n")


@pytest.mark.parametrize("wait", ["await pause()", "breakpoint()"])
async def test_cells_do_not_join_the_transaction_of_one_that_waits(kernel, wait):
    await kernel.run("db = sqlite3.connect(':memory:'); db.execute('create table t (n)')")
    holder = await kernel.begin(f"hold('first')\nwith db:\n    db.execute('insert into t values (1)'); {wait}; 1 / 0")
    await kernel.queue("db.execute('insert into t values (2)')", behind=holder)
    reader = await kernel.queue("db.execute('select n from t').fetchall()", behind=holder)
    kernel.release("first")

    async def is_kept_out():
        return "is inside `with db`" in (await kernel.task(reader))["where"]

    await eventually(is_kept_out)
    assert await kernel.value("db.in_transaction", at=holder)
    await kernel.run("repld.resume()" if wait == "breakpoint()" else "pathlib.Path('go').touch()")
    assert (await kernel.finished(reader))["text"].endswith("= [(2,)]\n")


async def test_a_cell_is_not_run_if_the_one_it_waited_for_does_not_succeed(kernel):
    await kernel.run("rows = [1]; saved = []")
    failing = await kernel.begin("hold(); rows = undefined")
    first = await kernel.queue("saved.extend(rows)", behind=failing)
    second = await kernel.queue("len(saved)", behind=first)
    kernel.release()
    for task_id, cause in ((first, failing), (second, first)):
        task = await kernel.finished(task_id)
        assert task["state"] == "cancelled" and task["error"].startswith(f"Not run: it waited for task {cause}")
    assert await kernel.value("saved") == []


async def test_statements_that_a_cell_has_got_past_hold_nothing_up(kernel):
    serving = await kernel.begin("await pause('first'); port = 8000; await pause()")
    reader = await kernel.queue("port", behind=serving)
    kernel.release("first")
    assert (await kernel.finished(reader))["text"].endswith("= 8000\n")
    assert (await kernel.task(serving))["state"] == "running"


async def test_a_cell_that_touches_a_library_waits_for_the_main_thread(kernel):
    await kernel.run("db = sqlite3.connect(':memory:'); local = threading.local(); local.mode = 'manual'")
    slow = await kernel.begin("hold()")
    waiting = [await kernel.queue(code, behind=slow) for code in ("db.execute('select 7').fetchone()", "local.mode")]
    assert await kernel.value("pathlib.Path('pyproject.toml').read_text()[:9]") == "[project]"
    assert "Hint: Another cell held the main thread" in (await kernel.exec("db.execute('select 1')", now=True)).text
    kernel.release()
    assert [(await kernel.finished(each))["text"].split(" = ")[1] for each in waiting] == ["(7,)\n", "'manual'\n"]


async def test_a_cell_too_deep_to_read_waits_its_turn(kernel):
    deep = await kernel.queue(" + ".join("1" * 700), behind=await kernel.begin("await pause()"))
    kernel.release()
    assert (await kernel.finished(deep))["text"].endswith("= 700\n")


async def test_a_queued_cell_can_be_cancelled(kernel):
    slow = await kernel.begin("hold(); value = 1")
    queued = await kernel.queue("value = 2", behind=slow)
    assert (await kernel.cancel(queued))["cancelled"]
    kernel.release()
    await kernel.finished(slow)
    assert await kernel.value("value") == 1


async def test_no_asyncio_task_changes_thread(kernel):
    await kernel.run("""
        seen = {name: set() for name in ('task', 'callback', 'deferred', 'ticker', 'handler')}
        def note(name): seen[name].add(threading.current_thread().name)
        async def spin(name):
            while True: note(name); await asyncio.sleep(0.001)
        def again(): note('callback'); asyncio.get_running_loop().call_later(0.001, again)
        task = asyncio.create_task(spin('task')); again(); defer(spin('deferred'))
        @every(0.001)
        async def tick(): note('ticker')
        server = await asyncio.start_server(lambda reader, writer: spin('handler'), '127.0.0.1')
        connection = await asyncio.open_connection(*server.sockets[0].getsockname())
    """)
    for _ in range(5):
        await kernel.run("time.sleep(0.03)")
        await kernel.run("await asyncio.sleep(0.01)")
    on_main, beside = ["MainThread"], ["repld-loop"]
    expected = {"task": on_main, "callback": on_main, "deferred": beside, "ticker": beside, "handler": beside}
    assert await kernel.value("{name: list(threads) for name, threads in seen.items()}") == expected


async def test_an_awaiting_cell_pauses_during_a_blocking_one_and_says_so(kernel):
    awaiting = await kernel.begin("await pause('first')")
    blocking = await kernel.begin("hold()")
    assert f"waiting for task {blocking}" in (await kernel.task(awaiting))["where"]
    outcome = await kernel.cancel(awaiting)
    assert not outcome["cancelled"] and blocking in outcome["message"] and "restart" not in outcome["message"]
    kernel.release()
    assert (await kernel.finished(awaiting))["state"] == "cancelled"


async def test_run_until_complete_stays_on_the_cells_thread_and_can_be_cancelled(kernel):
    await kernel.run("""
        db = sqlite3.connect(':memory:')
        async def query():
            await asyncio.sleep(0.03)
            return db.execute('select 5').fetchone()[0]
    """)
    assert await kernel.value("asyncio.get_event_loop().run_until_complete(query())") == 5
    waiting = await kernel.begin("asyncio.get_event_loop().run_until_complete(pause())", at="sleep")
    assert (await kernel.cancel(waiting))["cancelled"]
    await kernel.run("own = asyncio.new_event_loop(); asyncio.set_event_loop(own)")
    assert await kernel.value("asyncio.get_event_loop() is own")


async def test_a_blocking_cell_can_wake_many_background_tasks(kernel):
    await kernel.run("""
        sys.setswitchinterval(1e-6)
        go, waiting = asyncio.Event(), []
        async def wait(): waiting.append(1); await go.wait(); waiting.pop()
        async def many(): await asyncio.gather(*(wait() for _ in range(2000)))
        job = defer(many())
        while len(waiting) < 2000: time.sleep(0.005)
        time.sleep(0); go.set()
    """)
    assert (await kernel.finished(await kernel.value("job")))["state"] == "done"


async def test_background_code_is_told_why_a_cells_sqlite_refuses_it(kernel):
    await kernel.run("db = sqlite3.connect(':memory:')\nasync def job(): db.execute('select 1')\ndefer(job())")
    await kernel.push("check_same_thread=False", kind="task_done")


async def test_a_running_cells_decimal_context_is_its_own(kernel):
    slow = await kernel.begin(
        "with decimal.localcontext(prec=3):\n    hold(); third = decimal.Decimal(1) / 3", at="sleep"
    )
    assert await kernel.value("str(decimal.Decimal(2) / 3)") == "0.6666666666666666666666666667"
    await kernel.run("defer(lambda: str(decimal.Decimal(1) / 7))")
    await kernel.push("0.1428571428", kind="task_done")
    kernel.release()
    await kernel.finished(slow)
    assert await kernel.value("[str(third), decimal.getcontext().prec]") == ["0.333", 28]


async def test_a_redirect_belongs_to_the_task_that_made_it(kernel):
    code = (
        "with contextlib.redirect_stdout(io.StringIO()) as {0}:\n    await pause('{0}'); print('{0}')\nprint('after')"
    )
    tasks = [await kernel.begin(code.format(name), at="sleep") for name in ("a", "b")]
    assert await kernel.run("print('mine'); sys.stdout.write('too');") == "mine\ntoo"
    for name, task_id in zip("ab", tasks, strict=True):
        kernel.release(name)
        assert (await kernel.finished(task_id))["text"] == "after\n"
    assert await kernel.run("print(a.getvalue() + b.getvalue())") == "a\nb\n"


async def test_a_descriptors_redirect_takes_the_tasks_own_prints_and_children(kernel):
    slow = await kernel.begin(
        "log = os.open('log', os.O_WRONLY | os.O_CREAT | os.O_TRUNC); os.dup2(log, 1)\n"
        "hold(); print('printed'); os.system('echo child');",
        at="sleep",
    )
    assert await kernel.run("print('other'); os.system('echo its child');") == "other\nits child"
    kernel.release()
    assert (await kernel.finished(slow))["text"] == ""
    assert (kernel.project.path / "log").read_text() == "printed\nchild\n"
    assert await kernel.run("os.write(1, b'back');") == "back"


async def test_a_workers_prints_go_to_the_cell_that_gave_it_work(kernel):
    await kernel.run("""
        import multiprocessing
        def late(): hold('late'); print('from the first cell')
        pool = multiprocessing.get_context('fork').Pool(1)
        worker = multiprocessing.get_context('fork').Process(target=late); worker.start()
    """)
    other = await kernel.begin("hold(); pool.apply(print, ['for this cell']); pool.terminate()")
    kernel.release("late")

    async def ambient():
        return "from the first cell" in (await kernel.task("ambient"))["text"]

    await eventually(ambient)
    kernel.release()
    assert (await kernel.finished(other))["text"] == "for this cell\n"
