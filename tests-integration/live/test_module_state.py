"""What a module holds is never silently old after an edit, nor silently gone after a restart."""

import pytest

RELOADED = "reloaded a.py"


async def test_a_cache_that_may_be_more_is_named_until_it_is_reset(scene):
    scene.write(
        a="""
        _known = {}
        _total = None
        _cache = {}
        def price(x):
            if x not in _known:
                _known[x] = x * «2¦3»
            return _known[x]
        def plain(x): return _cache.setdefault(x, price(x))
        def summary(): return len(_known), _total
        def total():
            global _total
            if _total is None:
                _total = price(1) + price(0)
            return _total
        """
    )
    await scene.run("import a; a.total(), a.plain(1)")
    scene.edit()
    cache = "`a._known` still holds what the old code computed. `import a; a._known.clear()` resets it."
    total = "`a._total` still holds what the old code computed. `import a; a._total = None` resets it."
    assert await scene.show("a.total()") == ([f"{RELOADED}; emptied `a._cache`", cache, total], 2)
    assert await scene.show("a.price(1)") == ([cache, total], 2)
    assert await scene.run("import a; a._known.clear(); print(a.price(0), a.price(1))") == [total, "0 3"]
    await scene.run("import a; a._total = None")
    assert await scene.show("a.total()") == ([], 3)


async def test_a_login_and_a_log_are_not_named_and_a_record_is_named_once(scene):
    scene.write(
        a="""
        _token, calls = None, 0
        asked = []
        answers = []
        unused = {}
        def login(): return object()
        def fetch(x):
            global _token, calls
            if _token is None:
                _token = login()
            calls += 1
            asked.append(x)
            return x * «2¦3»
        def answer(x): answers.append(fetch(x))
        def never(x): return unused.setdefault(x, fetch(x))
        """
    )
    await scene.run("import a; a.answer(1)")
    scene.edit()
    once = f"{RELOADED}; what the old code stored in `a.answers` stays until you reset it"
    assert await scene.show("a.fetch(1)") == ([once], 3)
    assert await scene.show("a.answers") == ([], [2])


async def test_what_a_restart_keeps_of_a_module_follows_edits_from_before_and_after_it(scene):
    def write(n):
        source = f"""
            RATE = {n}000
            FEE = RATE * 2
            setting = 1
            def make(k):
                def add(x, by={max(n, 3)}): return x + k + by * {max(n, 2)}
                return add, lambda: k + {max(n, 3)}
            def bare(f): return lambda: f()
            @bare
            def wrapped(): return {max(n, 2)}
        """
        scene.write(m=source)

    write(1)
    await scene.run("import m; from m import RATE, FEE as fee; m.setting = 5; m.extra = []")
    await scene.run("add, lam = m.make(10); held = [m.wrapped]")
    write(2)
    assert (await scene.show("RATE, fee"))[1] == (2000, 4000)
    await scene.run("import repld; repld.checkpoint('before')")
    write(3)
    reply = await scene.agent.call("restart", keep=True)
    assert not reply.is_error and "m.setting" in reply.text
    assert (
        "Older than" not in (await scene.run("import repld; repld.restore('before', only=['add', 'lam', 'held'])"))[-1]
    )
    probe = "RATE, fee, m.setting, add(0), m.make(10)[0](0), lam(), held[0](), m.wrapped()"
    assert await scene.show(probe) == ([], (3000, 6000, 5, 19, 19, 13, 3, 3))
    for n, added in ((4, 26), (5, 35)):
        write(n)
        assert await scene.show(probe) == (["reloaded m.py"], (n * 1000, n * 2000, 5, added, added, 10 + n, n, n))


@pytest.mark.parametrize(
    "source",
    [
        "def f(x, k=«2¦3»):\n if x not in c: c[x] = x * k",
        "K = «2¦3»\ndef f(x, k=K):\n if x not in c: c[x] = x * k",
        "def f(x):\n if x in c: return\n c[x] = x\n c[x] *= «2¦3»",
        "def f(x):\n if x in c: return\n found = []\n c[x] = found\n found.append(«2¦3»)",
        "def f(x):\n inner = c.setdefault('key', {})\n inner[x] = «2¦3»",
        "def memo(g): return lambda x: [c.setdefault(x, g(x))][1:]\n@memo\ndef f(x): return «2¦3»\ndef g(): return c",
    ],
)
async def test_a_cache_is_named_however_it_is_filled(scene, source):
    scene.write(a="c = {}\n" + source)
    await scene.run("import a; a.f(1)")
    scene.edit()
    assert "`a.c` still holds" in (await scene.run("pass"))[-1]
    await scene.run("a.c.clear()")


CART = """
    import functools
    class Cart:
        @functools.cached_property
        def total(self): return «2¦3»
        @functools.cached_property
        def rows(self): return []
"""


@pytest.mark.parametrize("keep", [True, False])
async def test_the_last_save_holds_no_result_of_code_that_was_edited_just_before(scene, keep):
    scene.write(m=CART, broken="X = «1¦1 / 0»")
    await scene.run("import m, broken; del broken; cart = m.Cart(); cart.total; cart.rows.append(1)")
    scene.edit()
    if keep:
        await scene.agent.call("restart", keep=True)
    else:
        scene.agent.project.cli("stop", check=0)
        await scene.agent.call("exec", code="import repld; repld.restore()")
    assert (await scene.show("cart.total, cart.rows"))[1] == (3, [1])


async def test_a_reload_that_never_ends_does_not_cost_the_save(scene):
    scene.write(m="«X = 1¦import endless»", endless="import threading; threading.Event().wait()")
    await scene.run("import m; del m; rows = [1]")
    scene.edit()
    assert "took too long to apply" in (await scene.agent.call("restart", keep=True)).text
    assert (await scene.show("rows"))[1] == [1]
