import ast
import linecache
from textwrap import dedent

import pytest

from repld_kernel.work.cells.ordering.reading import Reading

NAMESPACE = """
import asyncio, collections, csv as tables, functools, io, json, os, pathlib, random, sqlite3, threading, time
import pytest as library
from random import random as draw
from unittest.mock import sentinel
rows, other, table, count = [{'n': 1}], [2], {'a': []}, 0
alias, column = rows, table['a']
path, event, db, local = pathlib.Path('x'), asyncio.Event(), sqlite3.connect(':memory:'), threading.local()
log, ids = io.StringIO(), iter(range(3))
writer = tables.DictWriter(log, [])
marker = library.mark.skip
marks = {'slow': [library.mark.skip]}
def total(): return sum(row['n'] for row in rows)
def outer(): return total()
@functools.cache
def cached(): return count
def bump():
    global count
    count += 1
def shadow():
    rows = []
    rows.append(1)
def clean(items): items.clear()
def query(): return db.execute('select 1')
def late():
    import sqlite3
class Cart:
    def __init__(self): self.items = []
    def add(self, item): self.items.append(item)
    def empty(self): self.items = []
    def scaled(self): return count * 2
class Plugin(library.Item): pass
cart, later = Cart(), functools.partial(total)
report = pathlib.Path('out/report.csv')
def save(): report.write_text('')
handlers = {'total': total}
"""


@pytest.fixture(scope="module")
def read():
    names = {"__name__": "__main__"}
    linecache.cache["<cell 1>"] = (0, None, NAMESPACE.splitlines(keepends=True), "<cell 1>")
    exec(compile(NAMESPACE, "<cell 1>", "exec"), names)
    yield lambda code: Reading(ast.parse(dedent(code)).body, 2, names)
    names["db"].close()
    del linecache.cache["<cell 1>"]


@pytest.mark.parametrize(
    ("earlier", "later", "reason"),
    [
        ("rows = []", "len(rows)", "may change `rows`"),
        ("len(rows)", "rows = []", "uses `rows`"),
        ("fresh = 1", "fresh = 2", "may change `fresh`"),
        ("del count", "count", "may change `count`"),
        ("for i in range(3): pass", "i", "may change `i`"),
        ("rows.append(1)", "len(rows)", "may change `rows`"),
        ("rows.append(1)", "len(alias)", "may change `rows`"),
        ("rows += [1]", "len(alias)", "may change `rows`"),
        ("table['a'].append(1)", "table", "may change `table`"),
        ("column.append(1)", "table", "may change `column`"),
        ("table['a'].append(1)", "column", "may change `table`"),
        ("os.environ['A'] = '1'", "os.environ.get('A')", "may change `os.environ`"),
        ("Cart.rate = 2", "Cart.rate", "may change `Cart.rate`"),
        ("os.environ['A'] = '1'", "os.getcwd()", None),
        ("writer.writerow({})", "log.close()", "may change `writer`"),
        ("first = next(ids)", "list(ids)", "may change `ids`"),
        ("from math import *", "tau", "may define `tau`"),
        ("from math import *", "print(rows)", None),
        ("total()", "eval('rows')", None),
        ("del table['a']", "table", "may change `table`"),
        ("random.shuffle(other)", "other[0]", "may change `other`"),
        ("for row in rows: row['n'] = 0", "rows", "may change `rows`"),
        ("[row.clear() for row in rows]", "rows", "may change `rows`"),
        ("clean(other)", "other", "may change `other`"),
        ("cart.add(1)", "cart.items", "may change `cart`"),
        ("cart.size = 1", "cart.size", "may change `cart`"),
        ("rows = []", "outer()", "may change `rows`"),
        ("rows = []", "later()", "may change `rows`"),
        ("rows = []", "handlers['total']()", "may change `rows`"),
        ("rows = []", "(lambda: rows)()", "may change `rows`"),
        ("rows = []", "def f(): return rows\nf()", "may change `rows`"),
        ("rows = []", "[rows for rows in rows]", "may change `rows`"),
        ("rows = []", "eval('rows')", "may change `rows`"),
        ("bump()", "cached()", "may change `count`"),
        ("bump()", "cart.scaled()", "may change `count`"),
        ("def f():\n    global z\n    z = 1\nf()", "z", "may change `z`"),
        ("import csv", "csv.reader", "may change `csv`"),
        ("import csv as json", "json.dumps(1)", "may change `json`"),
        ("total()", "_2", "may change `_2`"),
        ("cart.empty()", "cart.items", "may change `cart`"),
        ("setattr(cart, 'size', 1)", "cart.size", "may change `cart`"),
        ("library.tidy(rows)", "len(alias)", "may change `rows`"),
        ("library.tidy(of=table)", "column", "may change `table`"),
        ("import not_yet_loaded; not_yet_loaded.tidy(rows)", "rows", "may change `rows`"),
        ("await asyncio.to_thread(marker.fit)", "marker", "may change `marker`"),
        ("await library.serve(marker)", "marker", None),
        ("library.tidy(len(rows))", "rows", None),
        ("for row in library.tqdm(rows): pass", "rows", None),
        ("json.dumps(rows)", "rows", None),
        ("frame.to_csv(f'{count}/a.csv')", "open('0/a.csv').read()", "may change `a.csv`"),
        ("with open('a.csv', mode='w'): pass", "pathlib.Path('a.csv').read_text()", "may change `a.csv`"),
        ("os.system('sort a.csv > b.csv')", "open('b.csv')", "may change `b.csv`"),
        ("save()", "report.read_text()", "may change `report.csv`"),
        ("open('a.csv').read()", "os.remove('a.csv')", "uses `a.csv`"),
        ("open('a.csv').read()", "open('a.csv').read()", None),
        ("open('a.csv', 'a').write('')", "open('a.csv').read()", None),
        ("os.system('make > build.log')", "open('build.log').read()", None),
        ("os.chdir('data')", "open('a.csv')", "may change `os.getcwd()`"),
        ("random.seed(1); total()", "random.choice(other)", "may change `random`"),
        ("draw()", "random.choice(other)", "may change `random`"),
        ("total()", "len(rows)", None),
        ("rows = []", "1 + 1", None),
        ("rows = []", "def f(): return rows", None),
        ("rows = []", "[rows for rows in other]", None),
        ("shadow()", "rows", None),
        ("import csv", "import csv; csv.reader", None),
        ("import json, time", "json.dumps(time.time())", None),
        ("for _ in rows: pass", "for _ in other: pass", None),
        ("await event.wait()", "event.clear()", None),
        ("await cart.serve()", "cart.stopped = True", None),
        ("total()", "outer()", None),
    ],
)
def test_what_a_cell_has_to_wait_for(read, earlier, later, reason):
    assert read(later).footprint().conflict_with(read(earlier).footprint()) == reason


def test_a_function_that_an_earlier_cell_has_yet_to_define_is_followed(read):
    call = read("run()").footprint(coming=[read("def run(): return count").footprint()])
    assert read("count = 5").footprint().conflict_with(call) == "uses `count`"


def test_only_the_statements_still_to_come_count(read):
    earlier, later = read("a = 1; b = 2\nc = 3"), read("a").footprint()
    assert [bool(later.conflict_with(earlier.footprint(at))) for at in ((1, 4), (1, 7), (2, 0))] == [True, False, False]


@pytest.mark.parametrize(
    "code",
    [
        "1 + 1",
        "print(path.read_text(), open('log').read(), json.dumps(rows), outer())",
        "import csv\nfrom os import path\nx = csv.reader; x",
        "__import__('json').dumps(1)",
        "cart.add(1); event.set()",
        "db = 1; db",
        "def f(): return db",
    ],
)
def test_plain_cells(read, code):
    assert read(code).footprint().plain


@pytest.mark.parametrize(
    "code",
    [
        "library.main()",
        "import numpy",
        "from sqlite3 import connect",
        "db.execute('')",
        "query()",
        "late()",
        "local.value",
        "threading.local()",
        "marks['slow']",
        "Plugin()",
        "exec('1')",
        "not_yet_defined",
    ],
)
def test_cells_that_need_the_main_thread(read, code):
    assert not read(code).footprint().plain


def test_reading_a_value_runs_none_of_its_code():
    calls = []

    class Meta(type):
        def __getattribute__(cls, name):
            calls.append(name)
            return super().__getattribute__(name)

    class Lazy(list, metaclass=Meta):
        def __getattribute__(self, name):
            calls.append(name)

        __iter__ = __len__ = __eq__ = __hash__ = __bool__ = calls.append

    names = {"lazy": Lazy([1]), "Lazy": Lazy}
    calls.clear()
    Reading(ast.parse("lazy.append(Lazy); f(lazy); lazy.x = 1").body, 1, names).footprint()
    assert calls == []
