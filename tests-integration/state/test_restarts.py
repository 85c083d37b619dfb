"""What a restart keeps, and what a crash leaves."""

import os
import signal
import subprocess

import pytest

from harness.project import eventually, is_alive

DEFINITIONS = """
    import collections, dataclasses, enum, functools, sqlite3, socket, xml.dom.minidom
    import numpy as np
    from os import environ as variables
    rate = 2
    class Colour(enum.Enum):
        RED = 1
    @dataclasses.dataclass
    class Order:
        amount: int
        tags: list = dataclasses.field(default_factory=list)
        @functools.cached_property
        def total(self):
            return self.amount * rate
    @dataclasses.dataclass
    class Plain:
        size: int
    @functools.cache
    def fib(n):
        return n if n < 2 else fib(n - 1) + fib(n - 2)
    def counter():
        count = 0
        def step():
            nonlocal count
            count += 1
        return step, lambda: count
    def fail():
        return 1 / 0
    step, steps = counter()
    orders = [Order(3), Order(4)]
    large = [order for order in orders if order.amount > 3]
    table = np.arange(1_000_000).reshape(1000, 1000)
    row = table[1]
    _private = {"colour": Colour.RED, "tell": notify, "environ": variables}
"""
# It counts as three seconds of work, and takes none.
COSTLY = "__import__('repld_kernel.tasks.task', fromlist=['']).current_task.get().started -= 3\n"


async def test_keep_gives_a_fresh_process_with_the_same_variables(kernel):
    await kernel.run(DEFINITIONS)
    await kernel.run("db = sqlite3.connect(':memory:'); line = socket.socket(); lazy = (n for n in [1]); step()")
    await kernel.run("every(3600)(lambda: None); import os; os.mkdir('inner'); os.chdir('inner'); before = os.getpid()")
    reply = await kernel.call("restart", keep=True)
    assert not reply.is_error and "Lost variables" not in reply.text
    for name in ("db", "line", "lazy"):
        assert f"Not restored: {name} (cell 2): " in reply.text
    assert ") from cell 3" in reply.text.partition("Lost tickers:")[2]
    for fact in (
        "before != os.getpid() and os.getcwd().endswith('inner')",
        "large[0] is orders[1] and isinstance(orders[0], Order) and Order(1).tags == []",
        "(rate := 10) and orders[0].total == 30",
        "step() is None and steps() == 2 and fib(30) == 832040",
        "_private == {'colour': Colour.RED, 'tell': notify, 'environ': os.environ} and variables is os.environ",
        "table.fill(7) is None and row[0] == 7",
        "xml.dom.minidom.parseString('<a/>') is not None",
        "'class Order' in __import__('inspect').getsource(Order)",
        "'size: int' in __import__('inspect').getsource(Plain)",
    ):
        assert await kernel.run(f"print(bool({fact}))") == "True", fact
    assert "Their caches are empty again: fib" in (await kernel.call("restart", keep=True)).text
    failure = (await kernel.exec("fail()")).text
    assert '"<cell 1>", line 1' in failure and '"<cell 1 of kernel ' in failure and "return 1 / 0" in failure
    assert await kernel.value("[variables is os.environ, int(row[0])]") == [True, 7]


async def test_a_restart_carries_the_random_generators_on_and_a_checkpoint_does_not(kernel):
    draw = "[random.random(), np.random.rand()]"
    await kernel.run("import random, numpy as np\ndef seed(): random.seed(0); np.random.seed(0)\nseed()")
    expected = await kernel.value(f"[{draw} for _ in range(4)]")
    assert await kernel.value(f"seed() or {draw}") == expected[0]
    await kernel.call("restart", keep=True)
    await kernel.run("repld.checkpoint('seeded')")
    assert await kernel.value(draw) == expected[1]
    await kernel.run("repld.restore('seeded')")
    assert await kernel.value(draw) == expected[2]
    await kernel.call("restart")
    await kernel.run("repld.restore()")
    assert await kernel.value(draw) == expected[3]


async def test_a_restart_refuses_a_second_and_if_it_is_interrupted_the_next_cell_is_told(project):
    lingers = """
        import atexit, os, time; rows = [1]
        @atexit.register
        def linger():
            open("exiting", "w").close()
            while os.path.exists("exiting"): time.sleep(0.005)
    """
    project.cli("exec", lingers, check=0)
    with project.spawn("restart", "--keep") as first:
        await eventually((project.path / "exiting").exists)
        assert "Another client is restarting" in project.cli("restart", "--keep", check=1).stderr
        first.kill()
    (project.path / "exiting").unlink()
    await eventually(lambda: not is_alive(project.kernels()[0]["keeper_pid"]))
    assert "has not restored them. `repld.restore()` does." in project.cli("exec", "rows", check=1).stderr
    assert project.cli("exec", "repld.restore(); rows", check=0).stdout.startswith("[1]")
    project.cli("restart", "--keep", check=0)
    assert project.cli("exec", "rows", check=0).stderr == ""


def test_a_keep_whose_next_kernel_cannot_start_says_where_the_variables_are(project):
    project.cli("exec", "rows = [1]", check=0)
    (python := project.write("python", "#!/bin/sh\necho no libpython; exit 127\n")).chmod(0o700)
    report = project.cli("restart", "--keep", "--python", python, check=1).stderr
    assert "no libpython\nThe variables are still saved" in report
    assert project.cli("exec", "repld.restore(); rows", check=0).stdout.startswith("[1]")


async def test_classes_come_back_as_they_were_defined(kernel):
    await kernel.run("""
        import abc, enum, sys, typing
        class Planet(enum.Enum):
            EARTH = (1, 2)
            def __init__(self, mass, radius): self.mass = mass
        class Plugin(abc.ABC):
            tags: list = []
            def __init_subclass__(cls, tag): cls.tags.append(tag)
            @abc.abstractmethod
            def run(self, times: int) -> str: return "base"
        class Mine(Plugin, tag="mine"):
            def run(self, times): return super().run(times) + " and mine"
            class Slim:
                __slots__ = ("size", "__hidden")
        class Refusal(Exception):
            def __init__(self, text, code): super().__init__(text); self.code = code
        class Pair(typing.NamedTuple):
            left: int
            right: int = 2
        class Row(typing.TypedDict):
            name: str
        pair = Pair(1)
        Id = typing.NewType("Id", int)
        slim, refusal, here = Mine.Slim(), Refusal("no", 7), [globals(), sys.stdout]
        slim.size = 3
        if sys.version_info >= (3, 12):
            exec("type Rows[T] = list[T]\\nclass Box[T]:\\n    def get(self) -> T: ...\\nbox = Box[int]()")
    """)
    assert "Not restored" not in (await kernel.call("restart", keep=True)).text
    for fact in (
        "Planet.EARTH.mass == 1",
        "Plugin.tags == ['mine'] and Mine().run(1) == 'base and mine' and Plugin.__abstractmethods__ == {'run'}",
        "type('Next', (Plugin,), {}, tag='next').tags == ['mine', 'next']",
        "Plugin.__annotations__ == {'tags': list} and Plugin.run.__annotations__['times'] is int",
        "slim.size == 3 and not hasattr(slim, '__dict__') and type(slim).__qualname__ == 'Mine.Slim'",
        "str(refusal) == 'no' and refusal.code == 7 and Id(1) == 1",
        "pair == Pair(1) == (1, 2) and pair.right == 2 and Row.__required_keys__ == {'name'}",
        "here[0] is globals() and here[1] is sys.stdout",
    ):
        assert await kernel.value(f"bool({fact})"), fact


async def test_imports_and_the_init_file_are_made_anew(project, agent):
    project.write("shop.py", "RATES = {'vat': 1}\nclass Cart: pass\n")
    project.write("repld_init.py", "import os\nserver = {'pid': os.getpid()}\nmode = 'first'\n")
    await agent.run("from shop import RATES, Cart\ncart = Cart(); app = [server]; mode = 'mine'; rows = [1]")
    await agent.run("repld.checkpoint('all')")
    await agent.run("class Fussy:\n    def __reduce__(self): return int, ('x',)\nfussy = Fussy()")
    project.write("shop.py", "RATES = {'vat': 22}\nclass Basket: pass\n")
    reply = await agent.call("restart", keep=True)
    assert "shop.Cart (in cart)" in reply.text
    assert "fussy (cell 3): ValueError" in reply.text and "repld.restore(only=['fussy'])" in reply.text
    assert "Left as repld_init.py made them: os, server" in reply.text
    facts = "[RATES, app[0] is server, server['pid'] == os.getpid(), mode, rows]"
    assert await agent.value(facts) == [{"vat": 22}, True, True, "mine", [1]]
    report = await agent.run("repld.restore('all')")
    assert "Left as repld_init.py made them: os, server" in report and "cart (cell 1): AttributeError" in report
    assert await agent.value(facts) == [{"vat": 22}, True, True, "mine", [1]]

    first = await agent.exec("repld.restore('all', only='app'); 'server' in dir(), len(app[0])", kernel="trial")
    assert first.text.endswith("(False, 1)") and "repld_init.py does not run" in first.digest


async def test_a_plain_restart_is_fresh_and_can_be_undone(kernel, saves):
    await kernel.run("""
        class Query:
            def __reduce__(self):
                open("queried", "w").close()
                return list, ()
        query, rows, password = Query(), [1, 2], "hunter22"
        def connect(): return password
        settings = {"api_key": "a8f5f167f44f4964e6c998dee827110c"}
        calls = [settings] * 500
        from repld_kernel import known_secrets
        known_secrets.remember(word := "open" + " sesame"); notes = ["say " + word] * 500
    """)
    assert "`repld.restore()` brings back" in (await kernel.call("restart")).text
    assert "NameError" in (await kernel.exec("rows")).text
    report = await kernel.run("repld.restore()")
    assert await kernel.value("rows") == [1, 2]
    assert "query (cell 1): Query has its own pickling code" in report
    assert (
        "password (cell 1), settings (cell 1), calls (cell 1), word (cell 1), notes (cell 1): it holds a secret"
        in report
    )
    assert not (kernel.project.path / "queried").exists()
    stored = b"".join(path.read_bytes() for path in saves(kernel.project).iterdir())
    assert b"def connect" in stored and not any(word in stored for word in (b"hunter22", b"a8f5f167", b"sesame"))


async def test_an_autosave_does_not_use_up_the_last_memory(kernel):
    await kernel.run("""
        from repld_kernel import memory
        memory.read = lambda: {"available": 1_000_000}
        rows, small = [str(n) for n in range(20_000)], [1]
    """)
    assert "except rows" in (await kernel.call("restart")).text
    assert "rows (cell 1): too little memory" in await kernel.run("repld.restore(); assert small")


async def test_keep_carries_secrets_and_leaves_none_on_disk(kernel, saves):
    await kernel.run("from repld_kernel.known_secrets import remember\nremember(word := 'open' + ' barley')")
    await kernel.run("remember('open' + ' wheat'); repld.checkpoint('held')")
    held = saves(kernel.project) / "held.state"
    assert b"open barley" in held.read_bytes() and b"open wheat" not in held.read_bytes()
    held.unlink()
    await kernel.call("restart", keep=True)
    shown = await kernel.run("print(len(word), word)")
    assert shown.startswith("11 [") and "barley" not in shown
    assert not any(b"barley" in path.read_bytes() for path in saves(kernel.project).glob("*.state"))


async def test_a_failed_save_keeps_the_kernel_and_a_stuck_one_does_not(kernel):
    await kernel.run("from repld_kernel import limits\nlimits.CHECKPOINT_SPARE_BYTES = 1 << 60; rows = [1]")
    reply = await kernel.call("restart", keep=True, force=True)
    assert reply.is_error and "was not restarted" in reply.text and "free on the disk" in reply.text
    pid = await kernel.value("rows and __import__('os').getpid()")
    os.kill(pid, signal.SIGSTOP)
    await eventually(lambda: b"T" in subprocess.check_output(["ps", "-o", "stat=", "-p", str(pid)]))
    reply = await kernel.call("restart", keep=True)
    assert reply.is_error and "A fresh kernel" in reply.text and "not answering" in reply.text


async def test_a_crash_offers_the_autosave_and_names_the_cells_after_it(kernel, autosaved):
    await kernel.run(COSTLY + "import ctypes; rows = list(range(1000)); stale = b'x' * 1_000_000")
    await autosaved(kernel, 1)
    # The next autosave has no room for the bytes, and points to the first for them.
    await kernel.run(COSTLY + "from repld_kernel import limits; limits.AUTOSAVE_BYTES = 500_000; rows.append(0)")
    await autosaved(kernel, 2)
    await kernel.run("late = 1")
    crash = await kernel.exec("ctypes.string_at(0)")
    assert "`repld.restore()` brings back the variables as of cell 2. " in crash.text
    assert "3 (late = 1), 4 (ctypes.string_at(0))" in crash.text
    assert await kernel.value("'rows' in dir()") is False
    assert "without any change since: stale (cell 1)" in await kernel.run("repld.restore()")
    assert await kernel.value("[len(rows), len(stale), 'late' in dir()]") == [1001, 1_000_000, False]


async def test_an_autosave_gives_way_to_a_cell_and_is_tried_again(kernel, autosaved):
    await kernel.run(f"""
        {COSTLY}
        import threading; rows = [1]
        from repld_kernel.saving import writer
        def write_slowly(self, data, write=writer.Writer._write, gate=threading.Event()):
            notify("saving")
            gate.wait()
            write(self, data)
        writer.Writer._write = write_slowly
    """)
    await kernel.push("saving")
    await kernel.run("during = 1; write_slowly.__defaults__[1].set()")
    await autosaved(kernel, 2)


async def test_a_stopping_kernel_does_not_save_what_is_left_of_it(kernel):
    await kernel.run("""
        from repld_kernel.saving import Saving
        rows = [1]
        class Last:
            def __del__(self, saver=Saving.active.saver(), suppress=__import__("contextlib").suppress):
                with suppress(Exception):
                    saver.autosave_while_idle(1, lambda: None)
            def __reduce__(self):
                return list, ()
        first = Last()
        after = [2]
        last = Last()
    """)
    await kernel.call("restart", keep=True)
    assert await kernel.value("[rows, after, first]") == [[1], [2], []]


@pytest.mark.parametrize("keep", [False, True])
def test_with_the_autosave_off_a_restart_leaves_nothing_on_disk(project, keep):
    project.write("pyproject.toml", "[tool.repld]\nautosave = false\n")
    project.cli("exec", "rows = [1]", check=0)
    report = project.cli("restart", *["--keep"] * keep, check=0).stdout
    assert ("Restored 1 variable: rows" in report) == keep and "repld.restore()" not in report
    assert not list(project.home.rglob("*.state*"))
