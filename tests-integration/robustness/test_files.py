"""The runtime folder in trouble, odd project paths, and the bounds on output."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import is_alive

PID = "print(__import__('os').getpid())"
LIMITS = "import repld_kernel.limits as limits; limits"
PEAK_MB = "__import__('resource').getrusage(0).ru_maxrss / 1024"


async def test_a_disk_that_takes_no_more_still_gives_results(kernel):
    await kernel.run("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, -1))")
    assert await kernel.run("print('small')") == "small"
    text = await kernel.run("for n in range(200_000): print(n)")
    assert text.endswith("199998\n199999") and "bytes dropped: cannot write" in text
    await kernel.run("resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))")
    assert Path((await kernel.exec("print('again')")).meta["spill_path"]).read_text() == "again\n"


async def test_the_kernel_mends_a_deleted_runtime_folder(project, agent):
    pid = await agent.value("(kept := __import__('os').getpid())")
    shutil.rmtree(project.runtime / "repld", ignore_errors=True)
    assert await agent.run("print(kept)") == str(pid)
    assert project.cli("exec", PID).stdout == f"{pid}\n"
    reply = await agent.exec("print('last words'); __import__('os')._exit(4)")
    assert "last words" in reply.text and "exit status 4" in reply.text


def test_stale_files_and_a_reused_pid_harm_nobody(project):
    project.cli("start", check=0)
    info_path = next(project.runtime.rglob("kernel.json"))
    info = json.loads(info_path.read_text())
    for pid in (info["keeper_pid"], info["pid"]):
        os.kill(pid, 9)
    with subprocess.Popen(["sleep", "60"]) as stranger:
        info_path.write_text(json.dumps(info | {"pid": stranger.pid, "keeper_pid": stranger.pid}))
        project.cli("stop", check=0)
        assert int(project.cli("exec", PID, check=0).stdout) not in (info["pid"], stranger.pid)
        assert is_alive(stranger.pid)
        stranger.kill()


def test_odd_project_and_runtime_paths(project):
    odd = project.sibling("a folder with spaces, 'quotes' = accénts/" + "/".join(["long" * 20] * 8))
    (link := project.sandbox / "link").symlink_to(odd.path)
    odd.env["XDG_RUNTIME_DIR"] = str(project.runtime / ("deep" * 40))
    try:
        pid = odd.cli("exec", PID, check=0).stdout
        assert odd.cli("--project", link, "exec", PID, cwd="/").stdout == pid
    finally:
        odd.cli("stop")


@pytest.mark.parametrize("planted", ["symlink", "foreign"])
def test_a_runtime_folder_that_is_not_ours_is_refused(project, planted):
    folder = project.runtime / "repld"
    if planted == "symlink":
        folder.symlink_to(project.home)
    elif os.geteuid() == 0:
        folder.mkdir()
        os.chown(folder, 12345, 12345)
    else:
        pytest.skip("only root can give a folder away")
    assert "not a folder that you own" in project.cli("exec", "1", check=1).stderr
    assert list(folder.iterdir()) == []


async def test_huge_output_keeps_head_and_tail_and_costs_little_memory(kernel):
    await kernel.run("import sys; line = 'x' * 50_000_000; piece = 'y' * 999_999 + '\\n'")
    before = await kernel.value(PEAK_MB)
    assert len(await kernel.run("print(line)")) <= 8000
    reply = await kernel.exec("print('head')\nfor _ in range(200): sys.stdout.write(piece)\nprint('tail')")
    assert await kernel.value(PEAK_MB) - before < 30
    assert reply.text.startswith("head\n") and reply.text.endswith("\ntail")
    spill = Path(reply.meta["spill_path"])
    assert spill.stat().st_size < 65 * 2**20
    dropped = 200_000_010 - 64 * 2**20 - 256 * 2**10
    assert f"{dropped:,} bytes dropped" in reply.text and f"{dropped:,} bytes dropped" in spill.read_text()


async def test_old_output_makes_room_for_new(kernel):
    await kernel.run(f"{LIMITS}.SPILL_TOTAL_BYTES = 256_000; import sys; piece = b'z' * 1000")
    replies = [await kernel.exec("for _ in range(60): sys.stdout.buffer.write(piece)") for _ in range(5)]
    assert [os.path.exists(reply.meta["spill_path"]) for reply in replies] == [False, True, True, True, True]
    assert "no longer kept" in (await kernel.task(replies[0].meta["task_id"]))["text"]


async def test_the_journal_is_bounded_and_a_crash_still_names_an_old_task(kernel):
    await kernel.run("import asyncio, os; defer(asyncio.sleep(600), 'old server');")
    await kernel.run(f"{LIMITS}.JOURNAL_SEGMENT_BYTES = 2**19\nfor _ in range(200): notify('x' * 9000)")
    assert sum(path.stat().st_size for path in kernel.project.runtime.rglob("journal*")) < 1.1 * 2**20
    await kernel.exec("os._exit(1)")
    await kernel.push("(old server)", kind="kernel_crashed")


async def test_too_many_tasks_are_refused(kernel):
    reply = await kernel.exec(f"{LIMITS}.RUNNING_TASKS = 50; import asyncio\nwhile True: defer(asyncio.Event().wait())")
    assert "50 tasks are running" in reply.text
    assert await kernel.value("1 + 1") == 2
