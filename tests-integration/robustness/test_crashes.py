"""A dead or frozen kernel is explained at once, and what it finished stays readable."""

import os
import signal

import pytest

from harness import eventually, is_alive


@pytest.mark.parametrize(
    ("fatal", "cause"),
    [
        ("os._exit(7)", "exit status 7"),
        ("ctypes.string_at(0)", "SIGSEGV"),
        ("os.kill(os.getpid(), 9)", "SIGKILL"),
        ("os.write(2, b'from C'); os.abort()", "SIGABRT"),
    ],
)
async def test_the_waiting_call_gets_the_cause_and_the_last_output(kernel, fatal, cause):
    earlier = await kernel.exec("import asyncio, ctypes, os, subprocess\nmodel = 1; print('finished earlier')")
    await kernel.run("every(60, 'poller')(lambda: None); defer(asyncio.sleep(60), 'training');")
    child = await kernel.value("subprocess.Popen(['sleep', '60']).pid")
    runs = kernel.project.write("runs.txt", "")
    reply = await kernel.exec(
        f"with open('runs.txt', 'a') as f: f.write('ran')\nfor n in range(10_000): print('step', n)\n{fatal}"
    )
    assert reply.is_error and cause in reply.text and "step 9999\n" in reply.text
    if cause in ("SIGSEGV", "SIGABRT"):
        assert 'File "<cell 4>", line 3' in reply.text and "repld_kernel" not in reply.text
    if cause == "SIGABRT":
        assert "from C" in reply.text
    assert "[kernel_crashed]" in reply.digest

    report = (await kernel.push(cause, kind="kernel_crashed")).content
    tasks, tickers, variables = (line for line in report.splitlines() if line.startswith("Lost "))
    assert "(training)" in tasks and reply.meta["task_id"] in tasks and "(poller)" in tickers and "model" in variables
    assert (await kernel.task(earlier.meta["task_id"]))["text"] == "finished earlier\n"
    fresh = await kernel.exec("'model' in globals()")
    assert (fresh.text, fresh.digest) == ("_1 = False", "")
    assert (await kernel.task(earlier.meta["task_id"]))["text"] == "finished earlier\n"
    assert runs.read_text() == "ran" and len(kernel.pushed(kind="kernel_crashed")) == 1
    await eventually(lambda: not is_alive(child))


async def test_a_crash_that_nobody_saw_is_told_to_the_next_agent_after_what_it_held(project, connect):
    project.cli("exec", "model = 1; notify('before the end')", check=0)
    (info,) = project.kernels()
    for pid in (info["keeper_pid"], info["pid"]):
        os.kill(pid, signal.SIGKILL)
    digest = (await (await connect()).exec("1")).digest
    assert digest.index("before the end") < digest.index("[kernel_crashed]") < digest.index("Lost variables: model")


async def test_an_agent_is_told_when_someone_else_restarts_the_kernel(kernel):
    await kernel.run("model = 1")
    kernel.project.cli("restart", check=0)
    assert "Lost variables: model" in (await kernel.exec("1")).digest
    assert kernel.pushed(kind="kernel_crashed") == []


async def test_a_forked_survivor_does_not_hide_the_crash(kernel):
    reply = await kernel.exec(
        "import os, time\nif not os.fork():\n    os.setsid(); time.sleep(5); os._exit(0)\nos._exit(1)"
    )
    assert "exit status 1" in reply.text
    assert await kernel.value("1") == 1


async def test_a_crash_is_not_blamed_on_a_cell_that_was_queued(kernel):
    await kernel.run("import os, time")
    fatal = await kernel.begin("model = 1\nwhile not os.path.exists('go'): time.sleep(0.005)\nos.abort()")
    queued = await kernel.queue("model", behind=fatal)
    kernel.project.write("go", "")
    assert "Fatal Python error" in (await kernel.finished(fatal))["text"]
    assert "Fatal Python error" not in (await kernel.finished(queued))["text"]


# A PyDLL's functions keep the GIL while they wait.
HOLDING_CALLS = "import ctypes, os, time; libc = ctypes.PyDLL(None); os.mkfifo(fifo := f'{os.getpid()}.fifo')"


async def test_a_waiting_client_neither_cuts_a_write_short_nor_takes_a_queued_cell_for_running(kernel):
    await kernel.run(HOLDING_CALLS)
    fifo = kernel.project.path / await kernel.value("fifo")
    writing = await kernel.begin("written = libc.write(os.open(fifo, os.O_WRONLY), bytes(200_000), 200_000)")
    queued = await kernel.queue("written", behind=writing)
    with fifo.open("rb", buffering=0) as reader:

        async def frozen():
            return "not answering" in (task := await kernel.task(queued))["where"] and task

        assert (await eventually(frozen))["state"] == "queued"
        assert (await kernel.task(writing))["state"] == "running"
        received = 0
        while received < 200_000:
            received += len(os.read(reader.fileno(), 200_000))
    assert (await kernel.finished(queued))["text"].endswith(" = 200000\n")


async def test_a_cancel_gets_into_a_system_call_that_holds_the_interpreter(kernel):
    await kernel.run(HOLDING_CALLS)
    task_id = (await kernel.exec("while True: libc.sleep(60)", timeout=0.1)).json["task_id"]
    assert (await kernel.cancel(task_id))["cancelled"]
