"""Things that a script may do, and a cell therefore too."""

import os
import signal
import subprocess
import sys

import pytest

from harness import eventually


async def test_logging_from_finalizers_beside_prints_does_not_deadlock(kernel):
    reply = await kernel.exec("""
        import logging, sys, threading
        logging.basicConfig(level='INFO', stream=sys.stdout, format='%(message)s')
        class Cycle:
            def __init__(self): self.me = self
            def __del__(self): logging.info('gone'); notify('gone') if self is last else None
        def log():
            while not done: logging.info('tick')
        done = last = False
        sys.setswitchinterval(1e-5)
        (logger := threading.Thread(target=log)).start()
        for _ in range(5000): Cycle(); print('x'); sys.stderr.buffer.write(b'y\\n')
        done = True; logger.join(); __import__('gc').collect();
    """)
    assert reply.meta["done"] and not reply.is_error
    with open(reply.meta["spill_path"]) as spill:
        text = spill.read()
    assert (text.count("x"), text.count("y")) == (5000, 5000)


async def test_a_compilers_warning_may_wait_for_logging(kernel):
    await kernel.run("""
        import logging, os, time
        class Slow(logging.StreamHandler):
            def emit(self, record):
                while not os.path.exists('go'): print('waiting'); time.sleep(0.01)
                super().emit(record)
        logging.basicConfig(handlers=[Slow()]); logging.captureWarnings(True)
        defer(lambda: logging.warning('first'))
    """)
    warned = (await kernel.exec("1 is 1", timeout=0)).json["task_id"]
    assert (await kernel.task(warned))["state"] == "queued"
    kernel.project.write("go", "")
    assert "SyntaxWarning" in (await kernel.finished(warned))["text"]


async def test_a_mock_does_not_reach_the_kernel(kernel):
    await kernel.run("import os, time; from unittest import mock; access = os.access")
    # The first is in place while the kernel imports what it needs to order cells.
    targets = "os.stat os.write json.loads time.monotonic time.time select.poll threading.Thread threading.Thread.start"
    for target in targets.split():
        wait = f"while not access({target!r}, 0): time.sleep(0.01)"
        mocking = await kernel.begin(f"with mock.patch({target!r}, side_effect=[0, 10]):\n    {wait}", at="sleep")
        assert await kernel.value("await __import__('asyncio').sleep(0.01, 2)") == 2, target
        kernel.project.write(target, "")
        assert (await kernel.finished(mocking))["state"] == "done", target
    assert await kernel.pushes_so_far() == kernel.pushed(kind="task_done")


async def test_a_signal_handlers_exception_gets_out_of_print(kernel):
    await kernel.run("import signal\ndef ring(*_): raise error('rang')\nsignal.signal(signal.SIGALRM, ring)")
    reply = await kernel.exec("""
        for error in [TimeoutError, RuntimeError] * 20:
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.002)
                while True: print('x' * 1500)
            except error: pass
    """)
    assert reply.meta["done"] and not reply.is_error and "dropped" not in reply.text
    assert await kernel.value("signal.getsignal(signal.SIGALRM) is ring")


async def test_a_signal_handlers_exception_reaches_a_cell_that_awaits(kernel):
    await kernel.run("import asyncio, os, signal\ndef ring(*_): raise LookupError('rang')")
    await kernel.run("signal.signal(signal.SIGALRM, ring); job = asyncio.create_task(asyncio.sleep(60))")
    pid = await kernel.value("os.getpid()")
    for signum, error, wait in (
        (signal.SIGALRM, "LookupError", "await asyncio.gather(asyncio.sleep(60))"),
        (signal.SIGALRM, "LookupError", "asyncio.get_event_loop().run_forever()"),
        (signal.SIGINT, "KeyboardInterrupt", "await asyncio.sleep(60)"),
    ):
        task_id = await kernel.begin(f"try: {wait}\nexcept {error}: print('caught')", at=wait)
        os.kill(pid, signum)
        assert (await kernel.finished(task_id))["text"] == "caught\n"
    assert not await kernel.value("job.done()")


async def test_a_signal_that_does_not_wake_the_main_thread_is_still_handled(kernel):
    await kernel.run("import asyncio, signal, threading")
    code = """
        threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
        try: await asyncio.sleep(60)
        except KeyboardInterrupt: print('caught')
    """
    assert await kernel.run(code, timeout=10) == "caught"


async def test_reopening_descriptor_1_costs_no_file(kernel):
    await kernel.run("import io, os, sys; sys.stdout = io.TextIOWrapper(io.FileIO(1, 'w')); print('through')")
    text = await kernel.run("""
        for reopen in (open, io.open, os.fdopen):
            with reopen(sys.stdout.fileno(), 'w') as out, reopen(2, 'w'), reopen(0): out.write('reopened ')
        file = open('data', 'w')
        os.write(1, b'raw');
    """)
    assert text == "reopened reopened reopened raw"
    assert await kernel.value("[file.fileno() > 2, os.system('echo >&2 -n')]") == [True, 0]


async def test_replaced_streams_behave_as_in_a_script(kernel):
    code = """
        import contextlib, io, pickle, sys, types
        from unittest import mock
        class Tee:
            def __init__(self, *streams): self.streams = streams
            def write(self, text): [stream.write(text) for stream in self.streams]
        with contextlib.redirect_stdout(Tee(sys.stdout, copy := io.StringIO())):
            with mock.patch('sys.stdout', inner := io.StringIO()): print('inner')
            for _ in range(200): assert sys.stdout.streams
            print('both')
        assert type(type(sys)('new')) is types.ModuleType and isinstance(io, type(sys))
        print(copy.getvalue() + inner.getvalue(), end='')
        with mock.patch('sys.stdout.write') as write: print('mocked')
        assert write.call_count == 2
    """
    assert await kernel.run(code) == "both\nboth\ninner"


async def test_names_indents_and_sources(kernel):
    assert (await kernel.call("exec", code="# pasted\n    if True:\n        x = 1\n    x", timeout=30)).text == "_1 = 1"
    await kernel.run("import dataclasses, inspect\n@dataclasses.dataclass\nclass Point:\n    x: int\nfirst = Point")
    await kernel.run("class Line:\n    def old(self): pass\nold = Line")
    await kernel.run("class Line:\n    def new(self): pass\nclass Point:\n    y: int")
    assert (await kernel.exec("1 / 0\nclass Point:\n    z: int")).is_error
    sources = await kernel.value("[inspect.getsource(each) for each in (first, Point, old, Line)]")
    last_lines = [text.split("\n")[-2].strip() for text in sources]
    assert last_lines == ["x: int", "y: int", "def old(self): pass", "def new(self): pass"]


async def test_exec_is_refused_and_the_variables_stay(kernel):
    reply = await kernel.exec("import os; kept = 1; os.execlp('sleep', 'sleep', '60')")
    assert reply.is_error and "subprocess.run" in reply.text
    reply = await kernel.exec("import ctypes; ctypes.CDLL(None).execlp(b'sleep', b'sleep', b'60', None)")
    assert "another program took its place" in reply.text and "not run" not in reply.text
    assert not (await kernel.call("restart")).is_error


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
async def test_spawned_workers_get_a_cells_functions_and_classes(kernel, method):
    await kernel.run("""
        import concurrent.futures, dataclasses, multiprocessing, os, sqlite3
        FACTOR, table, base, db = 2, list(range(200_000)), None, sqlite3.connect(':memory:')
        @dataclasses.dataclass
        class Point:
            x: int
        def set_up(value):
            global base, db
            base, db = value, sqlite3.connect(':memory:')
        def scale(point):
            print('scaling', point.x)
            return Point(point.x * FACTOR + base + table[1] + db.execute('select 0').fetchone()[0])
    """)
    await kernel.run(f"context = multiprocessing.get_context({method!r}); pool = context.Pool(1, set_up, [100])")
    assert "scaling 1\n" in await kernel.run("assert pool.map(scale, [Point(1)]) == [Point(103)]; print('end')")
    await kernel.run("FACTOR = 3; table[1] = 1000; assert pool.map(scale, [Point(1)]) == [Point(1103)]; pool.close()")
    await kernel.run("""
        with concurrent.futures.ProcessPoolExecutor(1, context) as executor:
            assert list(executor.map(lambda n: n * FACTOR, [1, 2])) == [3, 6]
    """)


async def test_a_spawned_worker_gets_cached_functions_and_keeps_no_stale_variable(kernel):
    await kernel.run("""
        import functools, multiprocessing, threading
        @functools.cache
        def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
        class Job:
            @functools.cached_property
            def size(self): return fib(6)
        def measure(job): return job.size, setting
        setting, pool = 1, multiprocessing.get_context('spawn').Pool(1)
    """)
    assert await kernel.value("[pool.apply(fib, [7]), pool.apply(measure, [Job()])]") == [13, [8, 1]]
    failure = (await kernel.exec("setting = threading.Lock(); pool.apply(measure, [Job()])")).text
    assert "NameError" in failure and "cannot be pickled" in failure
    assert "cannot pause a worker" in (await kernel.exec("pool.apply(breakpoint)")).text


async def test_what_a_library_leaves_behind_spoils_no_later_cell(kernel):
    await kernel.run("""
        import os, pickle, signal, subprocess, sys, time, types
        class Row: pass
        def swallow(*_): pass
        swallow.__module__ = 'twisted.internet.base'; signal.signal(signal.SIGINT, swallow)
        sys.modules['__main__'] = types.ModuleType('__main__')
    """)
    await kernel.run("pickle.dumps(Row()); subprocess.run(['true'], env=os.environb, check=True)")
    assert (await kernel.cancel(await kernel.begin("time.sleep(60)", at="sleep")))["cancelled"]


async def test_a_ticker_in_a_function_can_name_itself(kernel):
    await kernel.run("def start():\n    @every(0.01)\n    def once(): once.cancel(); return 'ticked'\nstart()")
    await kernel.push("ticked", kind="every")


async def test_children_get_the_platforms_start_method_and_what_putenv_has_set(kernel):
    probe = "import multiprocessing; print(multiprocessing.get_start_method())"
    python = await kernel.value("__import__('sys').executable")
    assert await kernel.run(probe) == subprocess.check_output([python, "-c", probe], text=True).strip()
    if sys.platform == "linux":  # elsewhere a child gets `os.environ`
        assert await kernel.run("import os; os.putenv('MODE', 'é=1'); os.system('echo $MODE');") == "é=1"


async def test_a_function_that_names_repld_loads_where_there_is_none(kernel):
    await kernel.run("""
        import cloudpickle, pathlib
        def job(loud):
            if loud: notify('hi'), repld.defer, every, browser
            return no_display(7)
        pathlib.Path('job.pickle').write_bytes(cloudpickle.dumps(job))
        assert cloudpickle.loads(cloudpickle.dumps([notify, repld, every, browser])) == [notify, repld, every, browser]
    """)
    python = await kernel.value("__import__('sys').executable")
    worker = """if 1:
        import pickle, sys
        sys.modules['repld'] = sys.modules['repld_kernel'] = None
        job = pickle.load(open('job.pickle', 'rb')); print(job(False)); job(True)
    """
    ran = subprocess.run([python, "-c", worker], cwd=kernel.project.path, capture_output=True, text=True)
    assert ran.stdout == "7\n" and "RuntimeError: repld.notify works only in a repld kernel" in ran.stderr


async def test_tickers_replace_only_themselves(kernel):
    loop = "for name in 'ab': every(60)(functools.partial(check, name)); every(60)(lambda: check(name))"
    await kernel.run("import functools\ndef check(name): pass\ndef watch(name): every(60)(lambda: check(name))")
    for code, count in ((loop, 4), (loop, 4), ("watch('c')", 5), ("watch('d')", 6), ("watch('c');", 6)):
        await kernel.run(code)
        labels = await kernel.value("[handle.label for handle in every.list()]")
        assert len(set(labels)) == count, (code, labels)


async def test_a_replaced_ticker_finishes_its_tick_and_keeps_its_children(kernel):
    await kernel.run("import subprocess, threading; go = threading.Event(); log, children = [], []")
    cell = """
        @every(60)
        def job():
            children.append(subprocess.Popen(['sleep', '60']))
            log.append('start'); go.wait(); log.append('end')
    """
    await kernel.run(cell)
    await eventually(lambda: kernel.value("log"))
    await kernel.run(cell)
    assert await kernel.value("[list(log), go.set()][0]") == ["start"]
    await eventually(lambda: kernel.value("len(log) == 4"))
    await kernel.run("job.cancel()")
    assert await kernel.value("log") == ["start", "end"] * 2
    await eventually(lambda: kernel.value("every.list() == []"))
    assert await kernel.value("[child.poll() for child in children]") == [None, None]


@pytest.mark.skipif(sys.platform != "linux", reason="calls the C library by its Linux name")
async def test_c_output_past_the_limit_keeps_its_end_and_its_count(kernel):
    code = """
        import ctypes
        for data in (b'x' * 70_000_000, b'the end'):
            while data: data = data[max(ctypes.PyDLL(None).write(1, data, len(data)), 0):]
    """
    reply = await kernel.exec(code)
    assert reply.text.endswith("the end") and f"{70_000_007 - 64 * 2**20 - 256 * 2**10:,} bytes dropped" in reply.text
