"""What a reload keeps, what it will not do unasked, and how it says what is still old."""

import contextlib
import importlib.util
import os
import shutil
import sys
from pathlib import Path
from unittest import mock

import pytest

from repld_kernel.client import Client, run_blocking
from repld_kernel.protocol.live import GetLiveCode

RELOADED = ["reloaded a.py"]


async def test_untouched_state_survives(scene):
    scene.write(
        a='''
        import atexit, functools, sqlite3, threading
        «¦# a line that moves all the others»
        seen = []
        class Store:
            """«Old¦New»."""
            made = 0
            def __init__(self): self.rows = []
            def size(self): return «1¦2»
            «¦def more(self): pass»
        store = Store()
        def work(): return «1¦2»
        HANDLERS = {"work": work}
        thread = threading.Thread(target=work)
        atexit.register(work)
        db = sqlite3.connect(":memory:")
        @functools.cache
        def login(): return object()
        LIMIT = «1 + 1¦2»
        other = sqlite3.connect(":memory:", timeout=LIMIT)
        '''
    )
    state = "[id(each) for each in (a.seen, a.store, a.HANDLERS, a.thread, a.db, a.login(), a.other)], a.Store.made"
    await scene.run("import a; a.Store.made = 3; held = dict(vars(a)), a.login()")
    _, before = await scene.show(state)
    scene.edit()
    assert await scene.show(state) == (RELOADED, before)
    assert await scene.show("a.work(), a.store.size()") == ([], (2, 2))


EFFECTS = [
    "open(LOG, 'a').write('x')",
    "LOG.write_text('x')",
    "write()",
    "done = [each() for each in (write,)]",
    "done = list(map(lambda _: write(), [1]))",
    "done = Writer()",
    "done = later.go()",
    "done = later.lazily",
    "done = ACTIONS['write']()",
    "done = apply(write)",
    "done = apply(functools.partial(LOG.write_text, 'x'))",
    "done = touch(LOG)",
    "done = getattr(LOG, 'touch')()",
    "done = make()()",
    "done = Holder(write).go()",
    "done = holder.go()",
    "done = list(steps)",
    "done = run(db)",
    "def f(x=write()): pass",
    "class C: x = write()",
    "os.system(f'echo x > {LOG}')",
    "os.environ['LIVE'] = 'x'",
    "logging.getLogger('a').error('x')",
]


@pytest.mark.parametrize("statement", EFFECTS)
async def test_no_outside_effect_comes_unasked(scene, statement):
    scene.write(
        a=f"""
        import functools, logging, os, pathlib, sqlite3
        LOG = pathlib.Path(__file__).with_suffix(".log")
        def write():
            with open(LOG, "a") as file: file.write("x")
        def apply(f): return f()
        def touch(path): path.touch()
        def make():
            def inner(): write()
            return inner
        def run(connection): connection.execute(f"vacuum into '{{LOG}}'")
        class Writer:
            def __init__(self): write()
        class Later:
            def go(self): self.really()
            def really(self): write()
            @property
            def lazily(self): write()
        class Holder:
            def __init__(self, f): self.f = f
            def go(self): return self.f()
        holder = Holder(write)
        later, ACTIONS, steps, db = Later(), dict(write=write), (write() for _ in "x"), sqlite3.connect(":memory:")
        «¦{statement}»
        """
    )
    await scene.run("import a")
    scene.edit()
    pending = f"Pending in a.py: line 24 `{statement}`. `import a` runs it."
    assert (await scene.run("pass"))[1][:60] == pending[:60]
    assert not (scene.folder / "a.log").exists()


async def test_what_is_pending_is_named_until_an_import_runs_it_once(scene):
    scene.write(
        **{
            "p/__init__.py": "",
            "p/a.py": """
                print("loading")
                def fetch(days):
                    print("fetching", days)
                    return [days] * «1¦2»
                rows = fetch(30)
                «¦total = sum(rows)»
                """,
            "b.py": "from p.a import rows\nCOUNT = len(rows)",
        }
    )
    await scene.run("import b, p.a")
    scene.edit()
    pending = "Pending in p/a.py: line 6 `rows = fetch(30)`, line 7 `total = sum(rows)`. `import p.a` runs it."
    assert await scene.show("b.COUNT") == (["reloaded p/a.py", pending], 1)
    assert await scene.run("import b, json; print(p.a.fetch.__name__)") == ["fetch"]
    assert await scene.run("def size(): return b.COUNT") == await scene.run("size();") == [pending]
    ran = ["fetching 30", "ran what was pending in p/a.py"]
    assert await scene.run("import p; print(p.a.total, b.COUNT)") == [*ran, "60 2"]
    assert await scene.run("import p; print(b.COUNT)") == ["2"]


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("def (", "line 7: SyntaxError: invalid syntax"),
        ("return 7", "line 7: SyntaxError: 'return' outside function"),
        ("Y = 1 / 0", "line 7: ZeroDivisionError: division by zero"),
        ("Y = LAST", "line 7: NameError: name 'LAST' is not defined"),
        ("del X", "b.py, line 1: ImportError: cannot import name 'X'"),
    ],
)
async def test_a_broken_edit_changes_nothing_and_holds_up_no_other(scene, line, error):
    source = f"""
        X = «1¦2»
        def f(): return «1¦2»
        class C:
            size = «1¦2»
        «def gone(): return 1 / 0¦»
        «¦{line}»
        LAST = 1
        """
    scene.write(a=source, b="from a import X", c="Z = «1¦2»")
    await scene.run("import a, b, c")
    scene.edit()
    state = "a.X, b.X, a.f(), a.C.size, hasattr(a, 'gone'), c.Z"
    (reloaded, broken), values = await scene.show(state)
    assert (reloaded, values) == ("reloaded c.py", (1, 1, 1, 1, True, 2))
    assert broken.startswith(f"a.py did not reload ({error}") and "the old code still runs" in broken
    assert await scene.show(state) == ([broken], values)
    assert "def gone(): return 1 / 0" in (await scene.agent.exec("a.gone()")).text
    reply = await scene.agent.exec("import b")
    assert reply.is_error and "\n" + error.partition(": ")[2] in reply.text
    (scene.folder / "a.py").write_text((scene.folder / "a.py").read_text().replace(line, ""))
    assert await scene.show(state) == (RELOADED, (2, 2, 2, 2, False, 2))


@pytest.mark.parametrize(
    ("a", "b", "error"),
    [
        ("«X = 1¦import b»\n«import b¦X = 1»", "from a import X", "b.py, line 1: ImportError: cannot import name 'X'"),
        ("import b\nX = 1", "import a\n«¦Y = a.X»", "line 2: AttributeError: partially initialized module 'a'"),
        ("from b import Y\ndef f(): pass", "«¦from a import f»\nY = 1", "line 1: ImportError: cannot import name 'f'"),
        ("«¦import c»\nX = 1", "", "c.py, line 1: ImportError: cannot import name 'X'"),
        ("import b\nX = 1", "import a\n«¦try: from a import X\nexcept ImportError: pass»", None),
        ("X = 1\nimport b", "import a\n«¦Y = a.X\ndef f(): return a.b»", None),
    ],
)
async def test_an_import_cycle_fails_where_a_fresh_interpreter_does(scene, a, b, error):
    scene.write(a=a, b=b, c="from a import X")
    await scene.run("import a")
    scene.edit()
    fresh = scene.fresh("try: import a\nexcept Exception as error: print(type(error).__name__)")
    (note,) = await scene.run("pass")
    assert (fresh and f"{fresh}:" in error and error in note) if error else (not fresh and note == "reloaded b.py")
    assert (await scene.agent.exec("import a")).is_error == bool(error)


async def test_tasks_inside_old_functions_are_named_while_they_are(scene):
    scene.write(
        a="""
        import asyncio, threading
        go = threading.Event()
        async def poll():
            await asyncio.sleep(600)
            return «1¦2»
        def work():
            go.wait()
            return «1¦2»
        """
    )
    await scene.run("""
        import a, asyncio, repld, threading
        job = repld.defer(a.poll(), "poller")
        task = asyncio.create_task(a.poll(), name="own")
        thread = threading.Thread(target=a.work, name="worker")
        thread.start()
        await asyncio.sleep(0)
    """)
    scene.edit()
    notes = await scene.run("pass")
    assert [each.removesuffix("(). Start it again.").split(" is still inside the old ")[1] for each in notes[1:]] == [
        "poll",
        "work",
        "poll",
    ]
    assert "(poller)" in notes[1] and "Thread worker" in notes[2] and "own" in notes[3]
    assert await scene.run("a.go.set(); thread.join(); task.cancel(); await asyncio.wait([task]);") == notes[1:]
    await scene.agent.cancel("poller")
    assert await scene.show("1") == ([], 1)


@pytest.mark.parametrize(
    ("source", "cell", "old"),
    [
        ("class C:\n __slots__ = («¦'x',»)", "v = [a.C()]", "the old C"),
        ("class C:\n def __init__(self): «pass¦self.size = 1»", "v = a.C()", "a C from before it had size"),
        ("def make(n):\n def f(): return «1¦n»\n return f", "v = a.make(1)", "the old make.<locals>.f"),
        ("def «f¦g»(): pass", "v = {'callback': a.f}", "the old f"),
        ("«v¦w» = [1]", "from a import v", "a value that a no longer has"),
        ("«def f(): pass¦»", "v = a.f; del a", "code of a, whose file has gone"),
    ],
)
async def test_a_variable_that_cannot_follow_is_named_until_it_goes(scene, source, cell, old):
    scene.write(a=source)
    await scene.run(f"import a\n{cell}")
    scene.edit()
    line = f"`v` still holds {old}. Make it again, or `del` it."
    assert (await scene.run("pass"))[1:] == await scene.run("del v") == [line]
    assert await scene.show("1") == ([], 1)


async def test_a_replaced_class_is_followed_by_its_names(scene):
    scene.write(
        a="class C:\n __slots__ = («¦'x',»)",
        b="from a import C\nclass D(C):\n __slots__ = ()\n def m(self): return super().__eq__(self)",
    )
    await scene.run("import a, b; Alias, _old = a.C, b.D()")
    scene.edit()
    notes, values = await scene.show("Alias is a.C is b.C, hasattr(b.D, 'x'), b.D().m(), _old.m()")
    assert (notes, values) == (["reloaded a.py; C, D had to be replaced, and old instances remain"], (True,) * 4)


async def test_a_deleted_effect_is_mentioned(scene):
    scene.write(a="import sys\n«sys.modules['alias'] = sys\nprint('hello')¦»")
    await scene.run("import a")
    scene.edit()
    assert await scene.run("pass") == ["reloaded a.py; what the old `sys.modules['alias'] = sys` did is not undone"]


async def test_a_registry_out_of_reach_gets_no_second_entry(scene):
    scene.write(a="import atexit\n@atexit.register\ndef f(x=«1¦2»): return x\n«@atexit.register\ndef g(): pass¦»")
    await scene.run("import a, atexit; count = atexit._ncallbacks()")
    scene.edit()
    notes, values = await scene.show("a.f(), atexit._ncallbacks() - count")
    assert (notes, values) == (["reloaded a.py; what the old `@atexit.register` did is not undone"], (2, 0))


async def test_importlib_reload_runs_the_whole_file_and_importers_follow(scene):
    scene.write(a="import os\nprint('ran')\nX = os.environ['LIVE_X']\nassert X != 'bad'", b="from a import X")
    await scene.run("import importlib, os; os.environ['LIVE_X'] = '1'; import a, b")
    assert await scene.run("os.environ['LIVE_X'] = '2'; importlib.reload(a);") == ["ran"]
    assert await scene.show("b.X") == ([], "2")
    assert (await scene.agent.exec("os.environ['LIVE_X'] = 'bad'; importlib.reload(a)")).is_error
    assert await scene.show("a.X, b.X") == ([], ("2", "2"))


async def test_files_as_people_save_them(scene):
    path = scene.folder / "a.py"
    path.write_bytes("\ufeffdef größe():\r\n    return 'é'\r\n\x0c\r\nX = 1; Y = X".encode())
    await scene.run("import a")
    path.write_bytes("# coding: latin-1\ndef größe():\n    return 'ü'\nX = 2; Y = X\n".encode("latin-1"))
    assert await scene.show("a.größe(), a.Y") == (RELOADED, ("ü", 2))


async def test_a_cancel_takes_an_update_back_and_it_holds_up_nobody(scene):
    scene.write(a="import time\nX = «1¦2»\n«¦Y = 3\nZ = (W := 4, time.sleep(600))»")
    await scene.run("import a, repld_kernel.live.session as live; live._PATIENCE_SECONDS /= 20")
    scene.edit()
    task = await scene.agent.begin("import a", at="sleep(600)")
    assert "still reloading" in await scene.agent.run("1", now=True)
    assert (await scene.agent.cancel(task))["cancelled"]
    notes, values = await scene.show("a.X, a.Y, hasattr(a, 'W')")
    await scene.run("live._PATIENCE_SECONDS *= 20")
    assert values == (2, 3, False) and notes[0].startswith("Pending in a.py: line 4")


async def test_no_save_is_missed_among_many_files_and_none_is_looked_at_in_vain(scene):
    scene.write(**{f"big/part{number}.py": "X = 0" for number in range(150)})
    await scene.run("import importlib, os; parts = [importlib.import_module(f'big.part{n}') for n in range(150)]")
    path, spare = scene.folder / "big/part7.py", scene.folder / "spare"

    def in_place(text):
        path.write_text(text)

    def by_renaming(text):
        spare.write_text(text)
        spare.replace(path)

    def by_way_of_a_backup(text):
        path.rename(spare)
        path.write_text(text)

    def by_swapping_folders(text):
        old = path.parent.rename(scene.folder / f"old {text}")
        shutil.copytree(old, path.parent)
        path.write_text(text)

    for value, save in enumerate([in_place, by_renaming, by_way_of_a_backup, by_swapping_folders] * 2, 1):
        save(f"X = {value}")
        assert await scene.show("parts[7].X") == (["reloaded big/part7.py"], value)
    await scene.run("from repld_kernel.live.watching import os; looks, stat = [], os.stat")
    await scene.run("os.stat = lambda *a, **k: (looks.append(str(a[0])), stat(*a, **k))[1]")
    in_place("X = 9")
    _, (looks, _) = await scene.show("looks, setattr(os, 'stat', stat)")
    looked_at = {each for each in looks if "big/" in each}
    assert len(looked_at) == (1 if sys.platform == "linux" else 150)


async def test_what_cannot_reload_is_said_and_reloading_can_be_turned_off(project, connect):
    packages = project.make_venv()
    project.write("pyproject.toml", "[tool.repld]\nreload = false")
    project.write(packages / "space/library/__init__.py", "")
    project.write(packages / "steady.py", "")
    for name in ("a.py", "gists/g.py"):
        project.write(name, "X = 1")
    project.write("gists/broken.py", "1 / 0")
    agent = await connect()
    await agent.exec("import space.library, steady, a, g, broken")
    shutil.rmtree(packages / "space")
    os.link(packages / "steady.py", project.path / "as another environment would")
    for name in ("a.py", "gists/g.py"):
        project.write(name, "X = 2")
    assert (await agent.run("import a, g; print(a.X, g.X)")).splitlines()[-1] == "1 2"
    assert (await agent.run("pass")).splitlines() == [
        "a.py changed on disk, but the old code still runs. Reloading is off, so use `restart(keep=true)`.",
        "space.library changed on disk and cannot reload, so the old version still runs. Use `restart(keep=true)`.",
    ]
    with mock.patch.dict(os.environ, project.env), contextlib.closing(Client(str(project.path), "command")) as client:
        run_blocking(client.start())
        status = run_blocking(client.request(GetLiveCode()))
    assert (status["edited"], len(status["stale"])) == (["a.py"], 2)
    assert [each["text"] for each in status["reloads"]] == ["reloaded gists/g.py"]
    assert status["failed_imports"] == {f"{project.path}/gists/broken.py": "ZeroDivisionError: division by zero"}


async def test_an_editable_install_reloads_and_a_rebuilt_extension_is_named(project, connect):
    packages = project.make_venv()
    elsewhere = project.sibling("library")
    source = elsewhere.write("src/library/__init__.py", "X = 1")
    project.write(packages / "library.pth", f"{elsewhere.path}/src")
    built = importlib.util.find_spec("rpds.rpds").origin  # which jsonschema brings
    extension = Path(shutil.copy(built, project.path))
    name = extension.name.partition(".")[0]
    agent = await connect()
    await agent.run(f"import library, {name}")
    source.write_text("X = 2")
    Path(shutil.copy(built, project.path / "new")).replace(extension)
    assert (await agent.run("print(library.X)")).splitlines() == [
        f"reloaded {source}",
        f"{name} changed on disk and cannot reload, so the old version still runs. Use `restart(keep=true)`.",
        "2",
    ]
