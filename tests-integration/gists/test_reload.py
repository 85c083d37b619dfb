"""Importing gists, and importing them again."""

import json
import os

from harness import eventually


async def printed(kernel, code):
    """The last line of the reply, which comes after any word of a reload."""
    return (await kernel.run(code)).splitlines()[-1]


async def test_a_repeated_import_goes_by_content(kernel, gist):
    path = gist("sample", "VALUE = 1\n")
    first = path.stat()
    assert await printed(kernel, "import sample; sample.mark = 'kept'; print(sample.VALUE)") == "1"
    path.touch()
    assert await printed(kernel, "import sample; print(sample.mark)") == "kept"
    for value, date in ((2, first.st_mtime_ns), (3, 10**9)):
        path.write_text(f"VALUE = {value}\n")
        os.utime(path, ns=(date, date))
        assert await printed(kernel, "from sample import VALUE; print(VALUE)") == str(value)
    assert [entry.name for entry in path.parent.iterdir()] == ["sample.py"]


async def test_every_way_of_importing_reloads_within_one_cell(kernel, gist):
    gist("sample", "VALUE = 0\n")
    await kernel.run("""
        import importlib, pathlib
        from importlib import import_module
        def statement():
            import sample
            return sample
        seen = []
        ways = [statement, lambda: import_module("sample"), lambda: __import__("sample"), statement,
                lambda: importlib.reload(sample)]
        for value, way in enumerate(ways):
            pathlib.Path("gists/sample.py").write_text(f"VALUE = {value}")
            sample = way()
            seen.append(sample.VALUE)
    """)
    assert await kernel.value("seen") == [0, 1, 2, 3, 4]


async def test_importers_reload_with_what_they_import(kernel, gist):
    gist("_base", "VALUE = 1")
    gist("middle", "import importlib; VALUE = importlib.import_module('_base').VALUE * 10")
    gist("top", "from middle import VALUE")
    gist("bystander", "")
    assert await printed(kernel, "import top, bystander; bystander.mark = 1; print(top.VALUE)") == "10"
    gist("_base", "VALUE = 2")
    assert await printed(kernel, "import top, bystander; print(top.VALUE, bystander.mark)") == "20 1"
    gist("_base", "VALUE = 3")
    assert await printed(kernel, "import _base; import top; print(top.VALUE)") == "30"


async def test_gists_that_import_each_other(kernel, gist):
    gist("ping", "import pong\nVALUE = 1")
    gist("pong", "import ping\ndef value(): return ping.VALUE")
    assert await printed(kernel, "import pong; print(pong.value())") == "1"
    gist("ping", "import pong\nVALUE = 2")
    assert await printed(kernel, "import pong; print(pong.value())") == "2"


async def test_a_broken_edit_gives_its_error_and_a_good_one_recovers(kernel, gist):
    gist("user", "try:\n    from sample import VALUE\nexcept Exception:\n    VALUE = None")
    path = gist("sample", "VALUE = 1")
    await kernel.run("import sample")
    for text, error in (("VALUE = (", "SyntaxError"), ("VALUE = 1 / 0", "ZeroDiv"), ("VALUE = 2 / 0", "ZeroDiv")):
        gist("sample", text)
        os.utime(path, (1, 1))
        reply = await kernel.exec("import sample")
        assert reply.is_error and error in reply.text and text in reply.text and "repld_kernel" not in reply.text
    assert await printed(kernel, "import user; print(user.VALUE)") == "None"
    gist("sample", "VALUE = 4")
    assert await printed(kernel, "import user; print(user.VALUE)") == "4"
    path.unlink()
    assert "ModuleNotFoundError" in (await kernel.exec("import sample")).text


async def test_local_then_linked_then_global(kernel, gist):
    project = kernel.project
    project.write(project.home / ".repld/gists/sample.py", "ORIGIN = 'global'")
    linked = project.sibling("other").write("gists/sample.py", "ORIGIN = 'linked'")
    origin = "import sample; print(sample.ORIGIN)"
    assert await printed(kernel, origin) == "global"
    links = project.write("gists/.links", json.dumps({"sample": str(linked)}))
    assert await printed(kernel, origin) == "linked"
    local = gist("sample", "ORIGIN = 'local'")
    assert await printed(kernel, origin) == "local"
    local.unlink()
    linked.unlink()
    assert await printed(kernel, origin) == "global"
    assert json.loads(links.read_text()) == {"sample": str(linked)}


async def test_a_gist_shadows_no_module(kernel, gist):
    kernel.project.write("ledger/books.py", "")
    kernel.project.write("weather/readings.csv", "")
    for name in ("colorsys", "ledger", "weather"):
        gist(name, "IS_GIST = True")
    await kernel.run("import colorsys, ledger.books, weather")
    assert await kernel.value("[hasattr(each, 'IS_GIST') for each in (colorsys, ledger, weather)]") == [0, 0, 1]


async def test_a_gist_named_like_an_installed_package_keeps_its_tools(project, connect):
    packages = project.make_venv()
    project.write(packages / "stripe.py", "KEY = 'installed'")
    project.write(packages / "google/cloud.py", "")
    project.write("gists/stripe.py", "import stripe\ndef _tool_key(): return stripe.KEY")
    project.write("gists/google.py", "")
    agent = await connect()
    replies = [await agent.call("key"), await agent.exec("import stripe, google.cloud; print(stripe.KEY)")]
    assert [reply.text for reply in replies] == ["installed"] * 2

    async def told():
        replies.append(await agent.exec("pass"))
        return any(f"`import stripe` gives {packages}/stripe.py" in reply.digest for reply in replies)

    await eventually(told)


async def test_gists_behave_like_other_modules(kernel, gist):
    source = "# coding: latin-1\r\nfrom repld import notify\r\nclass Café: pass\r\n"
    gist("sample", "").write_bytes(source.encode("latin-1"))
    gist("work", "import far\ndef double(x): return [2 * x, far.where()]")
    far = kernel.project.sibling("other").write("gists/far.py", "def where(): return __file__")
    kernel.project.write("gists/.links", json.dumps({"far": str(far)}))
    await kernel.run("import sample, pickle; item = sample.Café()")
    gist("sample", "class Café: pass")
    await kernel.run("assert type(pickle.loads(pickle.dumps(item))) is type(item)")
    kernel.project.write("legacy.py", "import warnings; warnings.warn('retired', DeprecationWarning, stacklevel=2)")
    assert (await kernel.run("import legacy")).startswith("<cell ")
    spawned = """
        import multiprocessing, work
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print(*pool.apply(work.double, (21,)))
    """
    assert await kernel.run(spawned) == f"42 {far}"


async def test_the_init_file_can_import_a_gist(kernel, gist):
    gist("sample", "VALUE = 1")
    kernel.project.write("repld_init.py", "from sample import VALUE")
    await kernel.call("restart")
    assert await kernel.value("VALUE") == 1


async def test_a_gist_is_one_version_everywhere_and_keeps_its_state(kernel, gist):
    source = "session = {{}}\nVAT = {}\ndef vat(): return VAT\ndef _tool_vat(): return [vat(), session]"
    gist("rates", source.format(19))
    kernel.project.write("prices.py", "from rates import VAT\nGROSS = 100 + VAT")
    await kernel.run("import prices, rates; rates.session['user'] = 'ann'")
    gist("rates", source.format(21))
    assert (await kernel.call("vat")).text == 'reloaded gists/rates.py\n[21, {"user": "ann"}]'
    assert await kernel.value("[rates.vat(), prices.GROSS]") == [21, 121]


async def test_the_kernel_records_its_gists_for_linking(kernel, gist):
    registry = kernel.project.home / ".config/repld/gist-registry.json"
    gist("_helper", "")
    path = gist("weather", '"""Forecasts."""')
    entries = await eventually(lambda: registry.exists() and json.loads(registry.read_text()))
    assert entries["weather"].pop("last_used").endswith("+00:00")
    assert entries == {"weather": {"path": str(path), "description": "Forecasts.", "project": str(kernel.project.path)}}
    registry.write_text("{broken")

    gist("tides", "")

    async def told():
        return f"{registry} is damaged" in (await kernel.exec("import tides")).digest

    await eventually(told)
    assert registry.read_text() == "{broken"
