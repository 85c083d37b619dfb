"""The kernel always answers, and `cancelled` tells the truth."""

import os
import signal

import pytest

from harness import eventually, is_alive

SET_UP = "import asyncio, os, re, socket, subprocess, sys, threading, time; kept = 'state'"


async def printed_line(kernel, task_id):
    async def whole_line():
        text = (await kernel.task(task_id))["text"]
        return text.endswith("\n") and text

    return await eventually(whole_line)


@pytest.mark.parametrize("prefix", ["", "await asyncio.sleep(0)\n"], ids=["blocking", "after-await"])
async def test_runaway_code_is_named_and_stopped(kernel, prefix):
    await kernel.run(SET_UP)
    for line in (
        "re.match('(a+)+$', 'a' * 64 + 'b')",
        "10**10**8",
        "while True: pass",
        "while True: print('spam')",
        "(pair := socket.socketpair())[0].recv(1)",
        "threading.Event().wait()",
        "while True: notify('spam')",
    ):
        task_id = await kernel.begin(prefix + line, at=line)
        assert (await kernel.cancel(task_id))["cancelled"] is True, line
        assert await kernel.value("kept") == "state"


async def test_cancel_reaches_code_off_the_main_thread_and_spares_its_holder(kernel):
    await kernel.run(SET_UP)
    holder = await kernel.begin("time.sleep(60)", at="sleep")
    for line in ("while True: pass", "time.sleep(60)", "await asyncio.sleep(0); time.sleep(60)"):
        assert (await kernel.cancel(await kernel.begin(line, at=line)))["cancelled"] is True, line
        assert (await kernel.task(holder))["state"] == "running"


async def test_cancel_reaches_work_in_a_thread_pool_and_in_a_gathered_task(kernel):
    await kernel.run(f"""
        {SET_UP}
        from concurrent.futures import ThreadPoolExecutor
        from multiprocessing.pool import ThreadPool
        spinning, earlier = set(), ThreadPool(2)
        def spin(name):
            try:
                spinning.add(name)
                while True: time.sleep(0.001)
            finally:
                spinning.discard(name)
        async def spin_on_loop(): spin('loop')
    """)
    for code in (
        "await asyncio.to_thread(spin, 'helper')",
        "with ThreadPoolExecutor(2) as pool: list(pool.map(spin, range(50)))",
        "earlier.map(spin, range(50))",
        "await asyncio.gather(spin_on_loop(), asyncio.sleep(60))",
        "asyncio.run(spin_on_loop())",
    ):
        task_id = await kernel.begin(code)
        await eventually(lambda: kernel.value("len(spinning)", now=True))
        assert (await kernel.cancel(task_id))["cancelled"] is True, code
        assert await kernel.value("len(spinning)") == 0
    assert await kernel.value("earlier.map(abs, [-1, -2])") == [1, 2]


async def test_a_cell_gets_through_while_a_regex_holds_the_interpreter(kernel):
    await kernel.run(SET_UP)
    await kernel.begin("re.match('(a+)+$', 'a' * 64 + 'b')", at="re.match")
    assert (await kernel.exec("print(kept)", timeout=3600)).text == "state"


async def test_async_clean_up_is_not_cancelled_a_second_time(kernel):
    await kernel.run(SET_UP)
    code = (
        "try:\n    await asyncio.sleep(0)\n    time.sleep(60)\nfinally:\n    kept = await asyncio.sleep(0.05, 'tidy')"
    )
    assert (await kernel.cancel(await kernel.begin(code, at="time.sleep")))["cancelled"]
    assert await kernel.value("kept") == "tidy"


async def test_code_that_swallows_the_cancel_is_not_called_cancelled(kernel):
    await kernel.run(SET_UP)
    task_id = await kernel.begin("while True:\n    try: time.sleep(60)\n    except BaseException: pass", at="sleep")
    outcome = await kernel.cancel(task_id)
    assert (outcome["cancelled"], outcome["done"]) == (False, False) and "restart" in outcome["message"]
    await kernel.call("restart")
    assert (await kernel.task(task_id))["state"] == "lost"
    task_id = await kernel.begin("import time\ntry: time.sleep(60)\nexcept KeyboardInterrupt: pass", at="sleep")
    outcome = await kernel.cancel(task_id)
    assert outcome["cancelled"] and "caught the cancel" in outcome["message"]


async def test_a_frozen_kernel_still_answers_and_restart_ends_it_with_its_children(kernel):
    await kernel.run(SET_UP)
    pids = await kernel.value(
        "[os.getpid(), *(subprocess.Popen(['sleep', '60'], start_new_session=own).pid for own in (True, False))]"
    )
    task_id = (await kernel.exec("sum(range(10**12))", timeout=0.2)).json["task_id"]

    async def frozen():
        return "not answering" in (await kernel.task(task_id))["where"]

    await eventually(frozen)
    assert (await kernel.exec("1 + 1", timeout=0)).json["done"] is False
    outcome = await kernel.cancel(task_id)
    assert outcome["cancelled"] is False and "restart" in outcome["message"]
    assert task_id in (await kernel.call("restart")).text
    await eventually(lambda: not any(map(is_alive, pids)))
    assert await kernel.value("1 + 1") == 2


async def test_a_cell_sent_to_a_frozen_kernel_runs_once_and_reports(kernel):
    await kernel.run(f"{SET_UP}; runs = []")
    pid = await kernel.value("os.getpid()")
    os.kill(pid, signal.SIGSTOP)
    task_id = (await kernel.exec("runs.append(1); 'thawed'", timeout=0.05)).json["task_id"]
    os.kill(pid, signal.SIGCONT)
    await kernel.push("'thawed'", kind="task_done", task_id=task_id)
    assert await kernel.value("runs") == [1]


async def test_cancel_ends_the_child_processes_being_waited_on(kernel):
    await kernel.run(f"{SET_UP}; COMMAND = 'sleep 60 & echo $$ $!; wait'")
    for call in (
        "subprocess.run(COMMAND, shell=True)",
        "os.system(COMMAND)",
        "await (await asyncio.create_subprocess_shell(COMMAND)).wait()",
        "subprocess.Popen('trap \"\" TERM; ' + COMMAND, shell=True).wait()",
    ):
        task_id = await kernel.begin(call)
        pids = map(int, (await printed_line(kernel, task_id)).split())
        stopped = {"task_id": task_id, "cancelled": True, "done": True, "message": "Stopped."}
        assert await kernel.cancel(task_id) == stopped, call
        assert not any(map(is_alive, pids)), call


async def test_cancel_ends_workers_and_a_shells_jobs_but_not_an_earlier_cells_pool(kernel):
    await kernel.run("""
        import concurrent.futures, multiprocessing, os, time
        context = multiprocessing.get_context('fork')
        def work(_=None): print(os.getpid()); time.sleep(60)
    """)
    for start in (
        "(process := context.Process(target=work)).start(); process.join()",
        "pool = context.Pool(1); pool.map(work, range(5))",
        "list(concurrent.futures.ProcessPoolExecutor(1, context).map(work, range(5)))",
        "os.system('sleep 60 >/dev/null 2>&1 & echo $!'); time.sleep(60)",
    ):
        task_id = await kernel.begin(start)
        pid = int(await printed_line(kernel, task_id))
        outcome = await kernel.cancel(task_id)
        assert outcome["cancelled"] and "process" not in outcome["message"] and not is_alive(pid), start
    await kernel.run("pool = context.Pool(1)")
    outcome = await kernel.cancel(await kernel.begin("pool.map(time.sleep, [60])", at="pool.map"))
    assert not outcome["cancelled"] and "in a pool" in outcome["message"]


async def test_cancel_names_what_it_leaves_running(kernel):
    await kernel.run(SET_UP)
    task_id = await kernel.begin(
        "daemon = subprocess.Popen(['sleep', '60'], start_new_session=True)\n"
        "threading.Thread(target=time.sleep, args=[60], name='poller').start()\n"
        "server = await asyncio.start_server(print, '127.0.0.1'); job = asyncio.create_task(asyncio.sleep(60))\n"
        "await asyncio.sleep(61)",
        at="61",
    )
    message = (await kernel.cancel(task_id))["message"]
    assert f"process {await kernel.value('daemon.pid')} (sleep)" in message and "thread poller" in message
    assert "a server on ('127.0.0.1'" in message and f"asyncio task {await kernel.value('job.get_name()')}" in message


async def test_stop_runs_clean_up_and_flushes_open_files(kernel):
    await kernel.run(f"""
        {SET_UP}
        import atexit
        report = open('report.txt', 'w'); report.write('buffered,')
        atexit.register(report.write, 'atexit')
        threading.Thread(target=time.sleep, args=[600]).start()
    """)
    await kernel.begin("try:\n    time.sleep(60)\nfinally:\n    report.write('finally,')", at="sleep")
    await kernel.call("restart")
    assert (kernel.project.path / "report.txt").read_text() == "buffered,finally,atexit"


@pytest.mark.parametrize(
    "start",
    ["await server.serve()", "server.run()", "job = asyncio.create_task(server.serve()); await asyncio.sleep(60)"],
)
async def test_uvicorn_gets_to_shut_down(kernel, start):
    log = kernel.project.write("lifespan.txt", "")
    await kernel.run("""
        import asyncio, contextlib, pathlib, starlette.applications, uvicorn
        @contextlib.asynccontextmanager
        async def lifespan(app):
            yield
            pathlib.Path('lifespan.txt').write_text('shut down')
        server = uvicorn.Server(uvicorn.Config(starlette.applications.Starlette(lifespan=lifespan), port=0))
    """)
    task_id = await kernel.begin(start)
    await eventually(lambda: kernel.value("server.started", now=True))
    if "create_task" in start:
        reply = await kernel.call("restart")
        assert f"Lost tasks: {task_id}" in reply.text and reply.digest == ""
    else:
        await kernel.cancel(task_id)
        assert (await kernel.finished(task_id))["state"] == "cancelled"
        assert await kernel.value("server.servers[0].is_serving()") is False
    assert log.read_text() == "shut down"
