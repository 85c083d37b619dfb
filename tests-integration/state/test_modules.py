"""What cells and the modules themselves have changed inside modules since their import."""

CONFIG = """
import dataclasses, logging, os, pathlib, time
log, STARTED = logging.getLogger("config"), time.time()
STAGE = os.environ.get("STAGE")
SETTINGS = {"x": 0, "db": {"host": "old"}, "root": pathlib.Path("/"), "tags": {"a", "b", "c"}}
HANDLERS, ITEMS, debug, _ready = [], [], False, False
@dataclasses.dataclass
class Options:
    retries: int = 1
    @property
    def twice(self): return 2 * self.retries
options, other = Options(), Options()
def prepare():
    global _ready
    _ready, os.environ["LOADED"] = True, "1"
    other.retries = 7
    log.info("ready")
"""


async def test_what_a_cell_assigned_is_carried_and_any_other_change_is_named(kernel):
    project = kernel.project
    project.write("config.py", CONFIG)
    project.write("plugin.py", "from config import HANDLERS, ITEMS\nHANDLERS.append(lambda: 1)\n")
    for name in ("early", "late"):
        project.write(f"{name}.py", "import config\nDEBUG = config.debug\n")
    await kernel.run("""
        import os; os.environ["STAGE"] = "test"
        import config, plugin, textwrap, early
        from config import SETTINGS as chosen
        rows, alias = [1], config.other
        config.SETTINGS["x"] = rows; chosen["db"]["host"] = "new"
        config.options.retries += 2; config.Options.retries = 9; config.debug = True
        from config import debug
        import late
        config.ITEMS.append(1); config.prepare(); textwrap.extra = 1
        os.environ.setdefault("ONE", "1"); os.environ.update({"TWO": "2"}, THREE="3")
        config.extra = {}; config.extra["a"] = 1
    """)
    carried = "[chosen['x'] is rows, config.SETTINGS['db'], config.options.twice, config.Options.retries, config.debug]"
    lost = "config.ITEMS, config._ready, config.other, os.environ['LOADED'], textwrap.extra"
    report = (await kernel.call("restart", keep=True)).text
    assert f"Not restored: {lost}: changed inside a module" in report and report.count("Not restored") == 1
    assert "no longer share: alias (config.other)\n" in report
    assert await kernel.value(carried) == [True, {"host": "new"}, 6, 9, True]
    assert await kernel.value("[debug, config._ready, len(config.HANDLERS)]") == [True, False, 1]
    assert await kernel.value("[config.STAGE, config.extra]") == ["test", {"a": 1}]
    assert await kernel.value("[*map(os.environ.get, ['ONE', 'TWO', 'THREE'])]") == ["1", "2", "3"]
    assert await kernel.value("[early.DEBUG, late.DEBUG]") == [False, True]

    # They pass through an autosave too, and an edit beside them takes effect.
    await kernel.run("config.SETTINGS['password'] = 'hunter22'")
    await kernel.call("restart")
    project.write("config.py", CONFIG.replace('"old"', '"old", "port": 5'))
    assert "config.SETTINGS['password'] (cell 6): it holds a secret" in await kernel.run("repld.restore()")
    assert await kernel.value(carried) == [True, {"host": "new", "port": 5}, 6, 9, True]
    assert await kernel.value("[early.DEBUG, late.DEBUG]") == [False, True]


async def test_an_assignment_that_never_ran_or_was_undone_hides_no_edit(kernel):
    source = "LIMITS = {'low': 0, 'high': 0}\nRULES = {'fee': lambda: 0}\n"
    kernel.project.write("shop.py", source)
    await kernel.run("""
        import shop
        def unused():
            shop.LIMITS["low"] = 1
        shop.LIMITS["high"] = 1; shop.LIMITS["high"] = 0
        shop.RULES["fee"] = lambda: 7
        repld.checkpoint("before")
    """)
    kernel.project.write("shop.py", source.replace("0", "50"))
    await kernel.call("restart")
    await kernel.run("repld.restore('before')")
    assert await kernel.value("[shop.LIMITS, shop.RULES['fee']()]") == [{"low": 50, "high": 50}, 7]
