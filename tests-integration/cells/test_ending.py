"""A stop ends the kernel as Python ends a script, and a kernel stays true to what it was started for."""

import gzip
import sqlite3
import sys
import zipfile
from contextlib import closing

from harness import eventually, is_alive


async def test_a_restart_commits_closes_and_finalizes(kernel):
    path = kernel.project.path
    kernel.project.write("archive.py", "import zipfile\nkept = zipfile.ZipFile('module.zip', 'w')")
    await kernel.run("""
        import archive, asyncio, atexit, gzip, sqlite3, zipfile
        db = sqlite3.connect('shop.db'); db.execute('create table t (n)'); db.execute('insert into t values (1)')
        atexit.register(db.commit)
        packed = gzip.open('log.gz', 'wt'); packed.write('whole')
        holder = {'zip': zipfile.ZipFile('cell.zip', 'w')}; holder['me'] = holder
        for each in (holder['zip'], archive.kept): each.writestr('a', 'b')
        class Log: file = gzip.open('class.gz', 'wt')
        Log.file.write('whole')
        async def session():
            try: yield
            finally: db.execute('insert into t values (3)')
        await anext(entered := session())
        async def serve():
            try: await asyncio.sleep(60)
            finally: db.execute('insert into t values (2)')
        task = asyncio.create_task(serve())
    """)
    reply = await kernel.call("restart")
    assert "failed" not in reply.text and "time" not in reply.text
    with closing(sqlite3.connect(path / "shop.db")) as db:
        assert db.execute("select n from t").fetchall() == [(1,), (2,), (3,)]
    for name in ("log.gz", "class.gz"):
        assert gzip.decompress((path / name).read_bytes()) == b"whole"
    for name in ("cell.zip", "module.zip"):
        with zipfile.ZipFile(path / name) as archive:
            assert archive.read("a") == b"b"


async def test_a_restart_says_what_failed_and_what_was_cut_off(kernel):
    kernel.project.write("late.py", "import gzip\nlog = gzip.open('late.gz', 'wt'); log.write('whole')")
    await kernel.run("""
        import atexit, late, threading, time
        atexit.register(lambda: 1 / 0)
        threading.Thread(target=lambda: time.sleep(600), name='uploader').start()
    """)
    text = (await kernel.call("restart")).text
    assert "An exit handler failed: ZeroDivisionError" in text and "Thread uploader was cut off at <cell 1>" in text
    assert "ran out of time" not in text and gzip.decompress((kernel.project.path / "late.gz").read_bytes()) == b"whole"


def test_a_replaced_project_folder_is_followed(project):
    project.write("data.txt", "old")
    project.cli("exec", "kept = 1", check=0)
    backup = project.path.rename(project.sandbox / "backup")
    project.write("pyproject.toml", "")
    project.write("data.txt", "new")
    assert (
        project.cli("exec", "print(kept, open('data.txt').read(), open('data.txt', 'w').write(''))").stdout
        == "1 new 0\n"
    )
    assert (backup / "data.txt").read_text() == "old"


async def test_a_kernel_whose_project_is_gone_touches_nothing_and_can_be_stopped(project, agent):
    pid = await agent.value("__import__('os').getpid()")
    backup = project.path.rename(project.sandbox / "backup")
    reply = await agent.exec("open('pyproject.toml', 'w')")
    assert "FileNotFoundError" in reply.text and "is gone" in reply.digest and (backup / "pyproject.toml").read_text()
    project.cli("stop", "--project", project.path, cwd=project.sandbox, check=0)
    assert not is_alive(pid)


async def test_a_kernel_whose_project_is_gone_ends_once_nobody_uses_it(project):
    code = "import os, repld_kernel.limits; repld_kernel.limits.ORPHAN_SECONDS = 0; every(60)(int); print(os.getpid())"
    pid = int(project.cli("exec", code, check=0).stdout)
    project.path.rename(project.sandbox / "backup")
    await eventually(lambda: not is_alive(pid))


def test_another_interpreter_is_refused_and_other_variables_are_named(project):
    project.env.pop("REPLD_PYTHON", None)
    project.env |= {"DATABASE_URL": "sqlite:///one", "SAME": "1"}
    assert project.cli("exec", "--python", sys.executable, "1", check=0).stderr == ""
    other = project.sibling("other")
    other.make_venv()
    refused = project.cli("exec", "--python", other.path / ".venv", "print('ran')", check=1)
    assert refused.stdout == "" and f"not on {other.path}/.venv/bin/python" in refused.stderr
    project.env |= {"DATABASE_URL": "sqlite:///two", "TERM": "other", "SHLVL": "9"}
    told = project.cli("exec", "1", check=0).stderr
    assert "for DATABASE_URL." in told and "sqlite" not in told
