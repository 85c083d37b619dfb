"""Finding the project, choosing its Python, and starting and stopping its one kernel."""

import json
import subprocess
import sys

import pytest

from harness import eventually, is_alive, other_python
from repld_kernel.client import Client, restart, run_blocking, stop

PID = "print(__import__('os').getpid())"


def test_racing_clients_get_one_kernel_that_outlives_them(project):
    racers = [project.spawn("exec", PID) for _ in range(5)]
    pids = {int(racer.communicate()[0]) for racer in racers}
    assert len(pids) == 1 and is_alive(*pids)


async def test_start_status_restart_stop(project):
    assert "Started a kernel" in project.cli("start", check=0).stdout
    assert "already running" in project.cli("start", check=0).stdout
    first = project.kernels()[0]
    assert str(first["pid"]) in project.cli("status", check=0).stdout
    project.cli("restart", check=0)
    second = project.kernels()[0]
    assert second["pid"] != first["pid"] and not is_alive(first["pid"])
    project.cli("stop", check=0)
    assert not is_alive(second["pid"])
    await eventually(lambda: not is_alive(second["keeper_pid"]))
    assert "No kernel" in project.cli("stop", check=0).stdout
    assert project.cli("--version", check=0).stdout.startswith("repld 0.")
    project.cli("--no-such-option", check=2)


def test_the_project_is_found_from_below_by_option_and_by_setting(project):
    cwd = "print(__import__('os').getcwd())"
    below = project.write("src/deep/file.txt", "").parent
    assert project.cli("exec", cwd, cwd=below).stdout == f"{project.path}\n"
    assert project.cli("--project", project.path, "exec", cwd, cwd="/").stdout == f"{project.path}\n"
    assert project.cli("exec", cwd, "--project", project.path, cwd="/").stdout == f"{project.path}\n"
    assert "--project" in project.cli("exec", cwd, cwd="/", check=1).stderr
    assert "not a folder" in project.cli("--project", "missing", "start", check=1).stderr
    project.env["REPLD_PROJECT"] = str(project.path)
    assert project.cli("exec", cwd, cwd="/").stdout == f"{project.path}\n"
    assert len(project.kernels()) == 1


def test_the_search_stops_below_the_home_folder(project):
    (project.home / ".git").mkdir()
    (notes := project.home / "notes").mkdir()
    assert project.cli("exec", "print(__import__('os').getcwd())", cwd=notes).stdout == f"{notes}\n"


async def test_the_bridge_follows_the_hosts_project_folder(project, connect):
    other = project.sibling("other")
    project.env["CLAUDE_PROJECT_DIR"] = str(other.path)
    assert await (await connect()).value("__import__('os').getcwd()") == str(other.path)


async def test_a_project_with_its_own_venv_on_another_python(project, connect):
    site_packages = project.make_venv(other_python())
    (site_packages / "pydantic.py").write_text("VERSION = 'the project pins this'")
    project.write("app.py", "NAME = 'app'")
    project.write("queue.py", "raise SystemExit('the kernel must not import this')")
    before = sorted(project.path.rglob("*"))
    agent = await connect()
    await agent.run("import importlib.util, os, shutil, sys")
    assert sorted(project.path.rglob("*")) == before
    loaded = await agent.value("sorted({name.partition('.')[0] for name in sys.modules} - sys.stdlib_module_names)")
    assert {
        name for name in loaded if not name.startswith(("repld", "__", "_sysconfigdata", "_missing_stdlib_info"))
    } == set()
    assert await agent.value("sys.version_info[:2]") != list(sys.version_info[:2])
    assert await agent.value("[sys.prefix, shutil.which('python')]") == [
        str(project.path / ".venv"),
        str(project.path / ".venv/bin/python"),
    ]
    assert await agent.value("[__import__('pydantic').VERSION, __import__('app').NAME]") == [
        "the project pins this",
        "app",
    ]
    assert await agent.value("[n for n in ('mcp', 'websockets', 'repld_cli') if importlib.util.find_spec(n)]") == []
    assert (await agent.cancel(await agent.begin("while True: pass", at="while")))["cancelled"]


async def test_a_venv_that_is_too_old_falls_back_and_says_so(project, connect):
    project.make_venv(other_python(too_old=True))
    reply = await (await connect()).exec("import sys; print(sys.executable)")
    assert reply.text == sys.executable and "needs 3.11 or newer" in reply.digest


def test_python_option_and_active_environment(project):
    other = project.sibling("other")
    other.make_venv()
    project.env.pop("REPLD_PYTHON", None)
    prefix = "print(__import__('sys').prefix)"
    assert project.cli("exec", "--python", other.path / ".venv", prefix).stdout == f"{other.path}/.venv\n"
    project.cli("stop")
    project.env["VIRTUAL_ENV"] = str(other.path / ".venv")
    assert project.cli("exec", prefix).stdout == f"{other.path}/.venv\n"
    project.cli("stop")
    assert "no Python at 'nowhere'" in project.cli("start", "--python", "nowhere", check=1).stderr


async def test_a_boot_failure_is_reported_with_its_cause(project, connect):
    site_packages = project.make_venv()
    (site_packages / "bad.pth").write_text("import os, sys; sys.stderr.write('libfoo is missing'); os._exit(3)")
    agent = await connect()
    reply = await agent.exec("1")
    assert reply.is_error and "did not start" in reply.text and "libfoo is missing" in reply.text
    (site_packages / "bad.pth").unlink()
    assert await agent.value("1") == 1


def test_a_bad_setting_is_named(project):
    project.env["REPLD_LOOP_KILL_THRESHOLD"] = "soon"
    error = project.cli("start", check=1).stderr
    assert "REPLD_LOOP_KILL_THRESHOLD must be a number" in error and "Traceback" not in error


async def test_a_kernel_of_another_protocol_is_named_and_left_alone(project, connect):
    pid = int(project.cli("exec", PID).stdout)
    info = next(project.runtime.rglob("kernel.json"))
    info.write_text(json.dumps(json.loads(info.read_text()) | {"protocol": 99}))
    agent = await connect()
    reply = await agent.exec("1")
    assert reply.is_error and "protocol 99" in reply.text and is_alive(pid)
    await agent.call("restart")
    assert await agent.value("1") == 1


async def test_the_init_file_runs_before_any_cell(project, connect):
    source = "import asyncio\r\nawait asyncio.sleep(0.2)\r\ncity = 'Tromsø'\r\nhere = __file__\r\nprint('ready')\r\n"
    (project.path / "repld_init.py").write_bytes(source.encode("utf-8-sig"))
    agent = await connect()
    reply = await agent.exec("city, here")
    assert reply.text == f"_1 = ('Tromsø', '{project.path}/repld_init.py')"
    assert "[init_loaded]" in reply.digest
    assert (await agent.push(kind="init_loaded")).content.endswith("ready")


async def test_a_failing_init_file_leaves_a_working_kernel(project, connect):
    project.write("repld_init.py", "early = 'Tromsø'\nraise OSError('no database')")
    agent = await connect()
    assert await agent.value("early") == "Tromsø"
    content = (await agent.push(kind="init_error")).content
    assert 'repld_init.py", line 2' in content and "OSError: no database" in content


async def test_a_cell_behind_a_stuck_init_file_says_so(project, connect):
    init = project.write("repld_init.py", "import time\ntime.sleep(60)")
    agent = await connect()
    queued = (await agent.exec("'ran'", timeout=0.3)).json
    assert f"({init.name}), which has to run first" in queued["where"]
    await agent.cancel(queued["where"].split("task ")[1][:9])
    assert (await agent.finished(queued["task_id"]))["text"] == "_1 = 'ran'\n"


async def test_a_venv_that_appears_later_is_adopted(project, connect):
    project.env.pop("REPLD_PYTHON", None)
    agent = await connect()
    await agent.run("kept = 1")
    (project.make_venv() / "newcomer.py").write_text("VALUE = 2")
    assert await agent.value("kept + __import__('newcomer').VALUE") == 3
    await agent.push(kind="venv", adopted="true")


async def test_a_later_venv_of_another_python_asks_for_a_restart(project, connect):
    project.env.pop("REPLD_PYTHON", None)
    agent = await connect()
    await agent.run("1")
    subprocess.run([other_python(), "-m", "venv", "--without-pip", project.path / ".venv"], check=True)
    assert "Restart the kernel" in (await agent.push(kind="venv", adopted="false")).content


async def test_a_spawned_worker_can_load_code_that_imports_repld(project, connect):
    project.make_venv()
    project.write("jobs.py", "import repld\ndef work(): repld.notify('done')")
    code = (
        "import jobs, multiprocessing\nwith multiprocessing.get_context('spawn').Pool(1) as pool: pool.apply(jobs.work)"
    )
    assert "repld.notify works only in a repld kernel" in (await (await connect()).exec(code)).text


# The old kernel does not end until the next has imported `early`.
OLD = """
import atexit, os, time
@atexit.register
def linger():
    while not os.path.exists("imported"): time.sleep(0.005)
    open("order", "a").write("old ended")
"""
EARLY = "import os; print('importing'); open('pid', 'w').write(str(os.getpid())); os.rename('pid', 'imported')"


@pytest.fixture
def client(project, monkeypatch):
    monkeypatch.setattr("os.environ", project.env)
    client = Client(str(project.path), "command")
    yield client
    client.close()


def text_of(client, code):
    return run_blocking(client.exec(code, 30))["text"]


def test_a_successor_imports_meanwhile_but_runs_no_cell_until_the_old_kernel_has_ended(project, client):
    project.write("early.py", EARLY)
    text_of(client, OLD)
    ending = run_blocking(client.restart(run_blocking(client.boot_successor(["early"]))))
    assert not ending["crashed"] and "time" not in ending["losses"].partition("Lost")[0]
    assert text_of(client, "import sys; print('early' in sys.modules, open('order').read())") == "True old ended\n"
    records = client.history.newer(lambda record: True)
    assert [record["seq"] for record in records] == list(range(1, len(records) + 1))


async def test_a_successor_that_is_dismissed_leaves_no_trace(project, client):
    project.write("early.py", EARLY)
    text_of(client, "kept = 1")
    before = {path: path.lstat().st_mtime_ns for path in project.runtime.glob("repld/*/**/*")}
    successor = run_blocking(client.boot_successor(["early"]))
    await eventually((project.path / "imported").exists)
    successor.dismiss()
    await eventually(lambda: not is_alive(int((project.path / "imported").read_text())))
    assert {path: path.lstat().st_mtime_ns for path in project.runtime.glob("repld/*/**/*")} == before
    assert text_of(client, "print(kept)") == "1\n"


@pytest.mark.parametrize("init", [False, True])
def test_an_import_that_crashes_or_would_precede_the_init_file_is_left_to_the_restore(project, client, init):
    project.write("early.py", "" if init else "import os; os.abort()")
    text_of(client, "1")
    if init:
        project.write("repld_init.py", "")
    assert not run_blocking(client.restart(run_blocking(client.boot_successor(["early"]))))["crashed"]
    assert text_of(client, "import sys; print('early' in sys.modules)") == "False\n"


def test_a_lock_that_the_old_kernel_and_its_child_held_is_free_for_the_init_file(project, client):
    project.write(
        "repld_init.py",
        """
        import fcntl, subprocess
        fcntl.flock(lock := open("held", "w"), fcntl.LOCK_EX | fcntl.LOCK_NB)
        child = subprocess.Popen(["sleep", "60"], pass_fds=[lock.fileno()], start_new_session=True)
        """,
    )
    assert text_of(client, "print(child.poll())") == "None\n"
    run_blocking(client.restart())
    assert text_of(client, "print(child.poll())") == "None\n"


def test_a_keep_names_a_cell_that_came_between_its_save_and_the_stop(project, client, monkeypatch):
    async def stop_later(stop=client.stop):
        project.cli("exec", "late = 1", check=0)
        return await stop()

    text_of(client, "early = 1")
    monkeypatch.setattr(client, "stop", stop_later)
    late = run_blocking(restart(client, keep=True)).report.partition("what they set is missing: ")[2]
    assert "(late = 1)" in late and "early" not in late


def test_a_stop_can_be_undone(client):
    assert run_blocking(stop(client)) is None
    text_of(client, "kept = 42")
    assert run_blocking(stop(client))["restorable"]
    assert text_of(client, "repld.restore(); print(kept)").endswith("42\n")
