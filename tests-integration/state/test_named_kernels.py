"""Kernels of one's own, and manners in a shared one."""

import json
import os
import signal
import socket
from contextlib import ExitStack

from harness.project import eventually, is_alive
from repld_kernel.paths import KernelPaths

PID = "__import__('os').getpid()"


async def test_a_named_kernel_is_apart_and_its_tasks_and_events_find_their_way(shared_agent):
    agent, project = shared_agent, shared_agent.project
    await agent.run("rows = [1]; repld.checkpoint('loaded')")
    await agent.run("import asyncio, os; os.chdir('/'); repld.restore('loaded'); rows.append(2)", kernel="trial")
    assert await agent.value("[rows, __import__('os').getcwd()]", kernel="main") == [[1], str(project.path)]

    await agent.run("go = asyncio.Event(); defer(go.wait(), 'job'); defer(asyncio.sleep(99), 'idle')", kernel="trial")
    task_id = (await agent.task("job"))["task_id"]
    assert "job" in (await agent.call("wait", timeout=0)).text
    assert (await agent.cancel("idle"))["cancelled"]
    await agent.run("async def release(): go.set()\ndefer(release());", kernel="trial")
    await agent.push(kind="task_done", kernel="trial", task_id=task_id)
    assert (await agent.task(task_id))["done"]
    assert "True" in project.cli("tasks", "wait", task_id, check=0).stdout
    assert "[notify kernel=trial] hi" in (await agent.exec("notify('hi')", kernel="trial")).digest

    others = json.loads(project.cli("status", "--json", check=0).stdout)["others"]
    assert [each["kernel"] for each in others] == ["trial"]
    assert "rows.append(2)" in project.cli("--kernel", "trial", "log", check=0).stdout
    assert "Named kernels: trial" in await agent.run("repld.state()")

    await agent.run("del go", kernel="trial")
    await agent.call("restart", kernel="trial", keep=True)
    assert project.cli("exec", "--kernel", "trial", "print(rows)", check=0).stdout == "[1, 2]\n"
    for text in ("", "'rows'"):  # the main kernel's cells count up to the checkpoint
        history = await agent.run(f"repld.history({text})", kernel="trial")
        assert " (main), agent (mcp)\nrows = [1]" in history and "rows.append(2)" in history and "getcwd" not in history
    os.kill(await agent.value(PID, kernel="trial"), signal.SIGKILL)
    assert "The kernel 'trial' died" in (await agent.push(kind="kernel_crashed", kernel="trial")).content
    assert await agent.value("rows") == [1]


async def test_an_idle_one_is_saved_and_stopped_and_its_next_caller_is_told(shared_agent):
    pid = await shared_agent.value(PID, kernel="idle")
    code = "from repld_kernel import limits; limits.NAMED_KERNEL_IDLE_SECONDS = 0; rows = [3]"
    await shared_agent.run(code, kernel="idle")
    await eventually(lambda: not is_alive(pid))
    result = shared_agent.project.cli("exec", "--kernel", "idle", "repld.restore(); print(rows)", check=0)
    assert "because it was idle. `repld.restore()`" in result.stderr and result.stdout.endswith("[3]\n")
    assert "named idle" in shared_agent.project.cli("stop", "--kernel", "idle", check=0).stdout


async def test_names_and_their_number_are_bounded(shared_agent, monkeypatch):
    assert "cannot name a kernel" in (await shared_agent.exec("1", kernel="../up")).text
    project = shared_agent.project
    monkeypatch.setenv("XDG_RUNTIME_DIR", project.env["XDG_RUNTIME_DIR"])
    with ExitStack() as stack:
        for number in range(6):  # a kernel counts for as long as its socket listens
            (paths := KernelPaths.of(str(project.path), f"k{number}")).create()
            stack.enter_context(socket.create_server(paths.socket, family=socket.AF_UNIX))
        for name in ("k6", "k7"):
            await shared_agent.run("1", kernel=name)
        reply = await shared_agent.exec("1", kernel="extra")
    assert reply.is_error and "8 named kernels, which is the limit: k0, k1" in reply.text
    assert project.cli("stop", "--all", check=0).stdout.count("named k") == 2


async def test_an_agent_hears_what_another_client_did_and_is_not_restarted_under(kernel):
    project = kernel.project
    await kernel.run("import os; rows, same, untouched = [1], 1, 2")
    project.cli("exec", "rows = []\nsame = 1\nmine = untouched\nimport os\nos.chdir('/')", check=0)
    digest = (await kernel.exec("rows = [2]")).digest
    assert "Another client (shell, cell 2) rebound your rows, same." in digest
    assert "changed the working directory to /" in digest
    assert not (await kernel.exec("rows = [3]; mine = 0; os.chdir('/tmp')")).digest

    task_id = await kernel.begin("await __import__('asyncio').sleep(99)")
    refusal = project.cli("restart", check=1).stderr
    assert "another client has work running" in refusal and task_id in refusal
    assert await kernel.value("rows") == [3]
    project.cli("restart", "--force", "--keep", check=0)
    reply = await kernel.exec("print(rows)")
    assert reply.text == "[3]" and "restarted by shell, who kept its variables" in reply.digest
