"""A cache is emptied when an edit could change its results, wherever it is held, and only then."""

from textwrap import dedent

import pytest

SHOP = """
    def rate(): return «2¦3»
    def other(): return 0
    class Tax:
        def percent(self): return «2¦3»
"""
IMPORTS = "import ast, functools, json, operator, shop\nfrom functools import cache, cached_property, lru_cache\n"


def cases(text):
    """Each is a title, the code of a module, and after `>>>` an expression. A cell runs what follows `---`."""
    for case in dedent(text).split("\n=== ")[1:]:
        title, _, rest = case.partition("\n")
        code, _, probe = rest.partition(">>> ")
        module, _, cell = code.partition("---\n")
        yield pytest.param(module, cell, probe.strip(), id=title)


STALE = """
=== an instance's own lru_cache
class C:
    def __init__(self): self.get = lru_cache(self.compute)
    def compute(self): return shop.rate()
---
far = [a.C()]
>>> far[0].get()
=== a wrapper that is kept in a dict
TABLE = {"rate": cache(lambda: shop.rate())}
>>> a.TABLE["rate"]()
=== a wrapper that passes on the methods of the cache inside it
def cached(f):
    inner = cache(f)
    def outer(): return inner()
    outer.cache_clear = inner.cache_clear
    return outer
get = cached(shop.rate)
>>> a.get()
=== a callback as an argument
@cache
def call(f): return f()
>>> a.call(shop.rate)
=== an object as an argument
@cache
def percent_of(thing): return thing.percent()
---
tax = shop.Tax()
>>> a.percent_of(tax)
=== a callback in one of many instances
class C:
    def __init__(self, f): self.f = f
    @cached_property
    def value(self): return self.f()
---
many = [a.C(shop.rate) for _ in range(600)]
>>> max(each.value for each in many), min(each.value for each in many)
=== an override
class Base:
    @cached_property
    def value(self): return self.part()
class C(Base):
    def part(self): return «2¦3»
c = C()
>>> a.c.value
=== getattr on self
class C:
    @cache
    def get(self, kind): return getattr(self, "get_" + kind)()
    def get_x(self): return «2¦3»
c = C()
>>> a.c.get("x")
=== getattr on a module
@cache
def get(name): return getattr(shop, name)()
>>> a.get("rate")
=== globals
def own(): return «2¦3»
@cache
def get(name): return globals()[name]()
>>> a.get("own")
=== methodcaller
@cache
def get(): return operator.methodcaller("percent")(shop.Tax())
>>> a.get()
=== a hook that a library calls
class Encoder(json.JSONEncoder):
    def default(self, value): return «2¦3»
@cache
def get(): return json.dumps(..., cls=Encoder)
TEXT = json.dumps(..., cls=Encoder)
>>> a.get(), a.TEXT
=== a method that a library's base class calls
class Visitor(ast.NodeVisitor):
    def visit_Name(self, node): return «2¦3»
@cache
def get(): return Visitor().visit(ast.Name("x"))
>>> a.get()
=== an object that a library is given
import csv
class Sink:
    def write(self, text): return «2¦3»
@cache
def get():
    sink = Sink()
    return csv.writer(sink).writerow([])
>>> a.get()
=== an inner function that a library is given
def ordered():
    def key(n): return n % shop.rate()
    return sorted([2, 3], key=key)
get, ORDER = cache(ordered), ordered()
>>> a.get(), a.ORDER
=== a library's object that was given the callback earlier
import sched
class C:
    def __init__(self): self.timer = sched.scheduler(shop.rate)
    @cached_property
    def due(self): return self.timer.enter(0, 0, print).time
c, timer = C(), sched.scheduler(shop.rate)
@cache
def due(): return timer.enter(0, 0, print).time
>>> a.c.due, a.due()
=== a cell's cache, through a cell's function and constant
RATE = «2¦3»
---
from a import RATE
def helper(): return RATE
@a.cache
def get(): return helper()
class C:
    @a.cached_property
    def value(self): return shop.rate()
c = C()
>>> get(), c.value
=== a module's dict and global
_prices, _total = {}, None
def price(x):
    if x not in _prices: _prices[x] = x * shop.rate()
    return _prices[x]
def total():
    global _total
    if _total is None: _total = price(1) + price(0)
    return _total
>>> a.total()
=== an instance's dict and attributes
class C:
    def __init__(self): self._known, self.__size = {}, None
    def get(self, x):
        try: return self._known[x]
        except KeyError: found = self._known[x] = x * shop.rate()
        return found
    @property
    def size(self):
        if self.__size is None: self.__size = «2¦3»
        return self.__size
    def late(self):
        if not hasattr(self, "_late"): self._late = shop.rate()
        return self._late
---
c = a.C()
>>> c.get(1), c.size, c.late()
=== a slot
class C:
    __slots__ = ("_size",)
    def __init__(self): self._size = None
    def size(self):
        if self._size is not None: return self._size
        self._size = shop.rate()
        return self._size
c = C()
>>> a.c.size()
=== a class's dict and attribute
class C:
    known = {}
    _one = None
    def get(self, x):
        if (found := self.known.get(x)) is None: found = self.known[x] = shop.rate()
        return found
    @classmethod
    def one(cls):
        if cls._one is None: cls._one = shop.rate()
        return cls._one
>>> a.C().get(1), a.C.one()
=== another module's dict
import store
from store import RESULTS
def get(x):
    if x not in store.CACHE: store.CACHE[x] = shop.rate()
    return store.CACHE[x]
def more(x):
    if x not in RESULTS: RESULTS[x] = shop.rate()
    return RESULTS[x]
>>> a.get(1), a.more(1)
=== a helper that is given the work
import store
def get(): return store.remember("key", lambda: shop.rate())
>>> a.get()
=== a helper that is given the cache, or the result
import store
cache_one, cache_two = {}, {}
def put(x, value): cache_two[x] = value
def one(): return store.fill(cache_one, "key", shop.rate)
def two(x):
    if x not in cache_two: put(x, shop.rate())
    return cache_two[x]
>>> a.one(), a.two(1)
=== a default, a closure and a decorator class
def one(x, known={}):
    if x not in known: known[x] = shop.rate()
    return known[x]
def once(f):
    result = None
    def get():
        nonlocal result
        if result is None: result = f()
        return result
    return get
class Memoize:
    def __init__(self, f): self.f, self.memo = f, {}
    def __call__(self):
        if () not in self.memo: self.memo[()] = self.f()
        return self.memo[()]
three = Memoize(shop.rate)
---
two = a.once(shop.rate)
>>> a.one(1), two(), a.three()
"""
STORE = """
    CACHE = {}
    RESULTS = {}
    _kept = {}
    def fill(table, key, work): return table.setdefault(key, work())
    def remember(key, work):
        if key not in _kept: _kept[key] = work()
        return _kept[key]
"""


@pytest.mark.parametrize(("module", "cell", "probe"), list(cases(STALE)))
async def test_a_stale_cache_is_emptied(scene, module, cell, probe):
    scene.write(shop=SHOP, store=STORE, a=(IMPORTS if "shop" in module else IMPORTS.replace(", shop", "")) + module)
    cell, probe = f"import a, shop\n{cell}\n", f"print(({probe}))"
    (before,) = await scene.run(cell + probe)
    scene.edit()
    note, *after = await scene.run(probe)
    assert after == [scene.fresh(cell + probe)] != [before], note
    scene.undo()
    assert (await scene.run(probe))[-1] == before


KEPT = """
=== beside the edited method, with a library that is given an attribute
class C:
    path = "x"
    @cached_property
    def data(self): return [shutil.which(self.path), json.loads(self.text())]
    def text(self): return "1"
    def report(self): return «2¦3»
---
c = a.C()
>>> c.data
=== beside a getattr that cannot fetch the edited method
class C:
    size = 1
    @cached_property
    def data(self): return [{name: getattr(self, name) for name in ["size"]}, self.send("x")]
    def send(self, kind): return getattr(self, f"on_{kind}")()
    def on_x(self): return 1
    def report(self): return «2¦3»
c = C()
>>> a.c.data
=== in an instance that was given another callback
class C:
    def __init__(self, f): self.f = f
    @cached_property
    def value(self): return [self.f()]
---
c, changed = a.C(shop.other), a.C(shop.rate)
changed.value
>>> c.value
=== a client that only keeps its callback
import threading
@cache
def client(): return threading.Timer(1, shop.rate)
>>> a.client()
=== a login, when what uses it changes
class C:
    _token = None
    def fetch(self):
        if self._token is None: self._token = [shop.other()]
        return shop.rate()
c = C()
---
a.c.fetch()
>>> a.c._token
=== a tally, a best value and a group
class C:
    def __init__(self): self._counts, self._best, self._groups = {}, None, {}
    def see(self, x):
        n = self._counts.get(x, 0)
        self._counts[x] = [n, shop.rate()]
        if self._best is None or [x] > self._best: self._best = [x * shop.rate()]
        self._groups.setdefault(x, []).append(x)
---
c = a.C()
c.see(1)
>>> c._counts[1], c._best, c._groups[1]
=== an object that is made on first use
class Account:
    def __init__(self): self.balance = shop.rate()
_accounts = {}
def account(name):
    if name not in _accounts: _accounts[name] = Account()
    return _accounts[name]
>>> a.account("ann"),
=== a default that a cell has replaced, and a cell's own results
class C:
    memo = None
    def text(self):
        if self.memo is None: self.memo = [shop.rate()]
        return self.memo
---
c, results = a.C(), {}
c.memo = ["mine"]
def get(x):
    if x not in results: results[x] = [shop.rate()]
    return results[x]
>>> c.text(), get(1)
=== what other code counts on, or was given
class C:
    def __init__(self, given): self._rows, self._given = None, given
    def load(self):
        if self._rows is None: self._rows = [shop.rate()]
    def rows(self): return self._rows
    def given(self):
        if self._given is None: self._given = [shop.rate()]
        return self._given
---
c = a.C([1])
c.load()
>>> c.rows(), c.given()
=== sessions, queues and locks that callers have used
import queue, threading
_sessions, _queues, _locks, _jobs = {}, {}, {}, None
def session(user):
    if user not in _sessions: _sessions[user] = {"cart": [], "rate": shop.rate()}
    return _sessions[user]
def inbox(user):
    if user not in _queues: _queues[user] = queue.Queue(shop.rate())
    return _queues[user]
def lock(user):
    if user not in _locks: _locks[user] = threading.Semaphore(shop.rate())
    return _locks[user]
def jobs():
    global _jobs
    if _jobs is None: _jobs = [*range(shop.rate())]
    return _jobs
>>> a.session("ann"), a.inbox("ann"), a.lock("ann"), a.jobs()
=== receipts, secrets and serial numbers
import secrets, subprocess, uuid
_receipts, _ids, _serials, _key, _count = {}, {}, {}, None, 0
def pay(order):
    if order not in _receipts: _receipts[order] = subprocess.check_output(["echo", str(shop.rate())])
    return _receipts[order]
def id_of(name):
    if name not in _ids: _ids[name] = f"{shop.rate()}{uuid.uuid4()}"
    return _ids[name]
def take():
    global _count
    _count += 1
    return _count
def serial(name):
    if name not in _serials: _serials[name] = f"{shop.rate()}-{take()}"
    return _serials[name]
def key():
    global _key
    if _key is None: _key = secrets.token_hex(shop.rate())
    return _key
>>> a.pay(1), a.id_of("ann"), a.serial("ann"), a.key()
=== a registry, and what has been seen
_prices, _seen = {}, set()
def register(name, net):
    if name not in _prices: _prices[name] = net * shop.rate()
def is_new(name):
    if name in _seen: return name not in _seen
    _seen.add(name * shop.rate())
    return True
---
a.register("tea", 1000), a.is_new("tea")
>>> *a._prices.values(), *a._seen, len(a._prices), len(a._seen)
=== a class's docstring, and an attribute that a library's class starts
import http.client
class Meta(type):
    "Of models."
    def prepare(cls):
        if cls.__doc__ is None: cls.__doc__ = str(shop.rate())
class C(http.client.HTTPConnection):
    def method(self):
        if self._method is None: self._method = "GET" * shop.rate()
        return self._method
c = C("localhost")
>>> a.Meta.__doc__, a.c.method()
"""


@pytest.mark.parametrize(("module", "cell", "probe"), list(cases(KEPT)))
async def test_what_is_not_stale_or_is_more_than_a_cache_is_kept(scene, module, cell, probe):
    scene.write(shop=SHOP, a=f"import shutil\n{IMPORTS}{module}")
    values = f"(found if type(found := ({probe})) is tuple else [found])"
    await scene.run(f"import a, shop\n{cell}\nbefore = {values}")
    scene.edit()
    notes, same = await scene.show(f"all(map(a.operator.is_, before, {values}))")
    assert same and "emptied" not in notes[0]


async def test_a_cache_follows_the_calls_as_they_are_now(scene):
    def save(calls, value):
        getter = f"import functools\n@functools.cache\ndef get(): return [middle()]\ndef middle(): return {calls}()"
        scene.write(a=f"{getter}\ndef one(): return {value}\ndef two(): return 0")

    save("one", 1)
    await scene.run("import a; a.get()")
    for value in (2, 3):
        save("one", value)
        assert (await scene.show("a.get()"))[1] == [value]
    save("two", 3)
    await scene.run("before = a.get()")
    save("two", 4)
    assert (await scene.show("a.get() is before"))[1]
    save("one", 4)
    await scene.run("a.get()")
    save("one", 5)
    assert (await scene.show("a.get()"))[1] == [5]


async def test_a_failed_edit_leaves_no_result_of_its_code_in_a_cache(scene):
    caches = "@cache\ndef get(): return «2¦3»\nclass C:\n    @cached_property\n    def value(self): return get()\n"
    scene.write(a=f"{IMPORTS}{caches}c = C()\n«¦X = c.value / 0»", shop=SHOP)
    await scene.run("import a")
    scene.edit()
    assert (await scene.show("a.get(), a.c.value"))[1] == (2, 2)


async def test_caches_and_statements_that_lead_through_a_framework_are_judged_in_full(scene):
    steps = "".join(f"    def step{n}(self): return self.step{n + 1}()\n" for n in range(700))
    framework = f"""
import functools, os
class Framework:
{steps}    def step700(self): return «2¦3»
    def unused(self): return «2¦3»
class Other:
{steps}    def step700(self): return os.getuid()
def run(kind): return kind().step0()
@functools.cache
def first(): return [run(Other)]
@functools.cache
def second(): return run(Framework)
"""
    scene.write(a=framework + "VALUE = run(Framework)")
    await scene.run("import a; before = a.first(); a.second()")
    scene.edit()
    assert (await scene.show("a.second(), a.VALUE, a.first() is before"))[1] == (3, 3, True)
