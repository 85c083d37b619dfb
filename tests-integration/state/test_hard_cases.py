"""Where saving meets edits, secrets, other work and very many objects."""

import itertools
from types import SimpleNamespace
from unittest.mock import Mock

from repld_kernel import clock
from repld_kernel.errors import RepldError
from repld_kernel.saving import autosave
from repld_kernel.saving.activity import Activity

SHOP = """
import enum, os, typing
MISSING = object()
class Point:
    __slots__ = ("x",)
class Size(enum.Enum):
    SMALL = enum.auto(); LARGE = enum.auto()
class Pair(typing.NamedTuple):
    left: int; right: int
def adder(step=2):
    return lambda n: n + 1
def locator():
    return lambda: (os.getcwd(), "before")
"""


async def test_a_restore_follows_an_edit_or_says_what_is_older(project, agent):
    project.write("shop.py", SHOP)
    await agent.run("""
        import os, shop, tempfile
        point, add, locate, scratch = shop.Point(), shop.adder(), shop.locator(), tempfile.TemporaryDirectory()
        size, pair, marks, environment = shop.Size.SMALL, shop.Pair(1, 2), [shop.MISSING], os.environ
    """)
    project.write("shop.py", edited := SHOP.replace('("x",)', '("x", "y")').replace("before", "after"))
    await agent.run("assert locate()[1] == 'after'")
    edited = edited.replace("n + 1", "n + step").replace("left: int; right", "right: int; left")
    project.write("shop.py", edited.replace("SMALL = enum.auto(); LARGE", "LARGE = enum.auto(); SMALL"))
    report = (await agent.call("restart", keep=True)).text
    assert "shop.Point (in point)" in report and "<lambda> (in add)" in report and "(in locate)" not in report
    assert "Not restored: scratch" in report
    facts = "[size.name, pair.left, marks[0] is shop.MISSING, environment is os.environ]"
    assert await agent.value(facts) == ["SMALL", 1, True, True]


async def test_an_autosave_has_no_copy_of_a_secret_and_keeps_its_neighbours(project, agent, saves):
    project.write("repld_init.py", "API_KEY = 'zq81hd72mmx0aa77bb'\n")
    project.write("vault.py", "PASSWORD = 'correct-horse-battery'\n")
    await agent.run("import os, vault; os.environ['DB_PASSWORD'] = 'tr0ub4dor-and-three'")
    await agent.run("""
        import numpy.random
        url, command = "/v1/" + API_KEY, ["login", os.environ["DB_PASSWORD"]]
        class Config: api_key = "a8f5f167f44f4964e6c998dee827110c"
        def connect(): return dict(password="hunter22")
        class Plain: size: int
        def double(n): return 2 * n
        words = numpy.array(["word"] * 20_000 + [API_KEY]); few, one = words[::-10_000].copy()[::-1], words[-1]
        raw = numpy.frombuffer(bytes(100_000) + API_KEY.encode(), "u1")
        line = "for " + vault.PASSWORD
        login = dict(auth=("ada", "letmein99"))
        compiled = [numpy.random.default_rng]
    """)
    await agent.call("restart")
    stored = b"".join(path.read_bytes() for path in saves(project).iterdir()).replace(b"\0", b"")
    words = (b"zq81hd", b"tr0ub4", b"a8f5f167", b"hunter22", b"letmein", b"horse")
    assert not [word for word in words if word in stored]
    await agent.run("repld.restore(); assert Plain and double(1) == 2 and compiled")


async def test_keep_has_what_ended_while_it_saved(kernel):
    await kernel.run("""
        import asyncio, os, time
        from repld_kernel.saving import Saving
        class Slow:
            def __reduce__(self):
                open("saving", "w").close()
                while Saving.active._activity.running:
                    time.sleep(0.01)
                return list, ()
        slow = Slow()
    """)
    await kernel.begin("while not os.path.exists('saving'): await asyncio.sleep(0.01)\nfitted = 1", at="sleep")
    await kernel.call("restart", keep=True)
    assert await kernel.value("fitted") == 1


async def test_unfinished_cells_neither_hold_up_the_autosave_nor_count_as_saved(kernel, autosaved):
    await kernel.run("import asyncio; from repld_kernel.saving import Saving")
    await kernel.begin("await asyncio.Event().wait()", at="wait")
    await kernel.run("rows = [1]")
    await kernel.exec("Saving.active._autosave.hasten(); breakpoint()")
    await autosaved(kernel, 3)
    assert "as of cell 3. Cells since" in (await kernel.call("restart")).text


async def test_a_value_that_is_slower_than_expected_costs_an_undo_only_itself(kernel):
    await kernel.run("""
        import types
        from repld_kernel import clock
        from repld_kernel.saving import Saving, writer
        Saving.active.saver()
        small, large = [1], [[n] for n in range(100)]
        def add(self, value, add=writer.Writer.add, **options):
            if value is large:
                writer.clock = types.SimpleNamespace(monotonic=lambda: clock.monotonic() + 6)
            return add(self, value, **options)
        writer.Writer.add = add
    """)
    assert "except large" in (await kernel.call("restart")).text
    assert "large (cell 1): there was no time" in await kernel.run("repld.restore(); assert small")


async def test_long_lists_and_dicts_keep_what_they_share(cleared):
    await cleared.run("""
        from datetime import UTC, datetime
        rows = [{"at": datetime.fromtimestamp(n, UTC), "name": f"row {n}", "tags": [n]} for n in range(25_000)]
        rows[9000]["tags"] = rows[1]["tags"]
        rows.append(rows)
        index = {f"key {n}": (n, [n]) for n in range(25_000)}
        picked, both = [rows[5000], index["key 7"][1], *range(200_000)], [index, index]
        before = repr([rows, index])
        repld.checkpoint("long"); del rows, index, picked, both; repld.restore("long")
        assert repr([rows, index]) == before and rows[-1] is rows and rows[9000]["tags"] is rows[1]["tags"]
        assert picked[0] is rows[5000] and picked[1] is index["key 7"][1] and both[0] is both[1] is index
    """)


async def test_long_lists_of_instances_keep_what_they_share(cleared):
    await cleared.run("""
        import dataclasses, enum, typing, uuid, weakref
        class Kind(enum.Enum):
            PLAIN = 1
        class Pair(typing.NamedTuple):
            left: int; right: set
        @dataclasses.dataclass
        class Row:
            pair: Pair; owner: object = dataclasses.field(repr=False); kind: Kind = Kind.PLAIN; tags: tuple = ()
        class Shop: pass
        shop = Shop(); shop.rows = [Row(Pair(n, {n}), shop) for n in range(20_000)]
        shop.rows[1].tags, shop.rows[2000].tags = (shop.rows[3000], uuid.UUID(int=1)), shop.rows[4000].pair.right
        weak, picked = weakref.WeakValueDictionary(row=shop.rows[5000]), shop.rows[6000].pair
        before = repr(shop.rows)
        repld.checkpoint("long"); del shop, weak, picked; repld.restore("long"); rows = shop.rows
        assert repr(rows) == before and rows[-1].owner is shop and rows[7].kind is Kind.PLAIN and type(rows[7]) is Row
        assert rows[1].tags[0] is rows[3000] and rows[2000].tags is rows[4000].pair.right
        assert weak["row"] is rows[5000] and picked is rows[6000].pair
    """)


def test_a_save_made_while_the_next_kernel_boots_counts_as_earlier(monkeypatch):
    monkeypatch.setattr(clock, "now", itertools.count().__next__)
    activity = Activity()
    saved = clock.now()
    activity.follow(Mock(ended=None))
    assert saved < activity.started < clock.now()


def test_interrupted_autosaves_count_against_the_share(monkeypatch):
    def interrupted(seconds, objection):
        tries.append(seconds)
        activity.quiet_since -= 1
        raise RepldError(objection())

    tries, activity = [], SimpleNamespace(work_seconds=20, busy=False, quiet_since=-100)
    monkeypatch.setattr(autosave, "spawn", lambda run: run())
    monkeypatch.setattr(autosave, "_thread_time", itertools.count().__next__)  # each try takes a second
    saving = autosave.Autosave(None, activity, interrupted)
    for _ in range(10):
        saving.consider()
    assert tries == [2, 1, 0.5]
