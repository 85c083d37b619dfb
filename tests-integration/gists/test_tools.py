"""A gist's tools, through the bridge."""

import asyncio
import json

import pytest
from mcp import Client
from mcp.shared.exceptions import MCPError

from harness import eventually
from repld_bridge import Bridge
from repld_bridge.gists import toolbox
from repld_bridge.tools import BUILT_IN
from repld_gist.tools import BUILT_IN_NAMES

ADD = 'def _tool_add(a: int, b: int = 0, loud: bool = False):\n    """Add two numbers."""\n    return a + b\n'


async def listed(agent):
    return {tool.name: tool for tool in (await agent.client.list_tools()).tools if tool.name not in BUILT_IN}


async def running_tool(agent, at):
    """The id of the tool call that has reached a line containing `at`."""

    async def find():
        for task in json.loads(await agent.resource("repld://tasks")):
            if task["kind"] == "tool" and at in (await agent.task(task["task_id"])).get("where", ""):
                return task["task_id"]
        return None

    return await eventually(find)


def test_the_reserved_names_are_the_built_in_tools():
    assert set(BUILT_IN_NAMES) == set(BUILT_IN)


async def test_discovery_runs_no_gist_and_no_kernel(project, connect):
    project.write(
        "gists/sums.py", f'"""Arithmetic."""\nopen("ran", "w")\ndef total(values: list) -> int: "Sum."\n{ADD}'
    )
    project.write("gists/crm.py", '"""Unused."""\n__repld_help__ = "Customers."\n__repld_usage__ = "crm.open()"')
    project.write("gists/_hidden.py", '"""Secret."""\ndef _tool_hidden(): pass')
    agent = await connect()
    assert (
        "- crm: Customers. `import crm; crm.open()`\n- sums: Arithmetic. `from sums import total`"
        in agent.client.instructions
    )
    assert "hidden" not in agent.client.instructions + await agent.resource("repld://gists")
    [tool] = (await listed(agent)).values()
    assert (tool.name, tool.description, tool.input_schema["required"]) == ("add", "Add two numbers.", ["a"])
    assert 'def total(values: list) -> int:\n    """Sum."""' in await agent.resource("repld://gists/sums")
    assert "repld://gists/sums" in [each.uri for each in (await agent.client.list_resources()).resources]
    with pytest.raises(MCPError, match="no gist"):
        await agent.resource("repld://gists/..%2Fgists%2Fsums")
    assert project.kernels() == [] and not (project.path / "ran").exists()


@pytest.mark.parametrize("count", [0, 5, 12, 100])
async def test_the_instructions_fit_the_hosts(project, monkeypatch, count):
    monkeypatch.setenv("HOME", str(project.home))
    for number in range(count):
        project.write(f"gists/service_{number:03}.py", f'"""{"Accounts and reports. " * 4}"""\ndef call(): pass')
    async with Bridge(project.path) as bridge:
        text = bridge.instructions()
        listing = (await bridge.read_resource("repld://gists")).contents[0].text
    assert len(text) <= 2048
    in_full = text.count("`from service_")
    assert in_full >= min(count, 3)
    assert in_full == count or f"\n{count - in_full} more, listed in repld://gists: service_{in_full:03}" in text
    assert listing.count("`from service_") == count


async def test_arguments_are_validated(kernel, gist):
    gist("sums", ADD)
    assert (await kernel.call("add", a="1", b="2")).text == "3"
    [journal] = kernel.project.runtime.glob("repld/*/journal.jsonl")
    assert "add(a='1', b='2')" in journal.read_text()
    for arguments, culprit in (({"a": 1, "loud": None}, "loud"), ({}, "a"), ({"a": 1.5}, "a"), ({"a": 1, "c": 1}, "c")):
        reply = await kernel.call("add", **arguments)
        assert reply.is_error and f"`{culprit}`" in reply.text


@pytest.mark.parametrize("future", ["", "from __future__ import annotations"])
async def test_handlers_get_real_values(kernel, gist, future):
    gist(
        "orders",
        f"""
        {future}
        import datetime as dt, enum
        from dataclasses import dataclass, field
        from pathlib import Path
        from typing import Annotated, Literal, TypedDict
        from pydantic import BaseModel, Field

        class Size(enum.Enum):
            SMALL = "s"
            LARGE = "l"

        @dataclass
        class Part:
            size: Size
            parts: list["Part"] = field(default_factory=list)

        class Customer(BaseModel):
            name: str = Field(alias="fullName")
            since: dt.date | None = None

        class Note(TypedDict):
            file: Path

        Stock = dict[int, set[Size]]

        def _tool_order(first: int = 7, second: int = 8, /, *, part: Part, who: Customer | Note, at: dt.datetime,
                        stock: Stock, pair: tuple[Literal["a"], float], raw: "unknown.Thing",
                        limit: int = Field(5, ge=1), **rest: int):
            return repr([first, second, part, who, at, stock, pair, raw, limit, rest])
        """,
    )
    arguments = {
        "second": 9,
        "part": {"size": "s", "parts": [{"size": "l"}]},
        "at": "2024-05-06T07:08:09Z",
        "stock": {"3": ["s"]},
        "pair": ["a", 1],
        "raw": ["x", "path", {"y": None}],
        "more": "4",
    }
    for who, built in (
        ({"fullName": "Åse", "since": "2020-01-02"}, "Customer(name='Åse', since=datetime.date(2020, 1, 2))"),
        ({"file": "a/b"}, "{'file': PosixPath('a/b')}"),
    ):
        assert (await kernel.call("order", who=who, **arguments)).text == (
            f"[7, 9, Part(size=<Size.SMALL: 's'>, parts=[Part(size=<Size.LARGE: 'l'>, parts=[])]), {built}, "
            "datetime.datetime(2024, 5, 6, 7, 8, 9, tzinfo=datetime.timezone.utc), {3: {<Size.SMALL: 's'>}}, "
            "('a', 1.0), ['x', 'path', {'y': None}], 5, {'more': 4}]"
        )


async def test_results(kernel, gist):
    gist(
        "results",
        """
        import dataclasses, datetime, decimal, enum, io, pathlib
        import pydantic
        from PIL import Image
        class Size(enum.Enum):
            SMALL = "s"
        @dataclasses.dataclass
        class Point:
            size: Size
        class Model(pydantic.BaseModel):
            price: decimal.Decimal
        def _tool_data():
            loop, path = [], pathlib.Path("é" + chr(0x85))
            loop.append(loop)
            return {datetime.date(2020, 1, 2): [Point(Size.SMALL), Model(price="1.10"), path, {1}, loop]}
        async def _tool_picture(nested: bool):
            image = Image.new("RGB", (4, 4))
            image.save(file := io.BytesIO(), "PNG")
            return {"shot": file.getvalue()} if nested else image
        def _tool_large(): return list(range(100_000))
        async def _tool_stream():
            yield 1
            yield 2
        def _tool_fail(): raise LookupError("no such order")
        """,
    )
    expected = {"2020-01-02": [{"size": "s"}, {"price": "1.10"}, "é\x85", [1], ["<circular reference>"]]}
    assert (await kernel.call("data")).json == expected
    for nested in (False, True):
        assert len((await kernel.call("picture", nested=nested)).images) == 1
    large = await kernel.call("large")
    with open(large.meta["spill_path"]) as spill:
        assert len(large.text) <= 8000 and json.load(spill) == list(range(100_000))
    assert (await kernel.call("stream")).json == [1, 2]
    failed = await kernel.call("fail")
    assert failed.is_error and 'results.py", line' in failed.text and failed.text.endswith("LookupError: no such order")


async def test_a_tool_shares_its_module_and_its_thread_with_cells(kernel, gist):
    source = """
        import sqlite3
        db = sqlite3.connect(":memory:")
        calls = []
        async def _tool_first(): calls.append(db.execute("select 1").fetchone()[0])
        def _tool_second(): calls.append(db.execute("select {}").fetchone()[0])
    """
    gist("state", source.format(2))
    for name in ("first", "second"):
        assert not (await kernel.call(name)).is_error
    assert await kernel.run("import state; print(state.calls)") == "[1, 2]"
    gist("state", source.format(3))
    await kernel.call("second")
    assert await kernel.run("import state; print(state.calls)") == "[1, 2, 3]"


async def test_during_a_blocking_cell_only_a_tool_that_needs_the_main_thread_waits(kernel, gist):
    gist("_db", "import sqlite3\ndb = sqlite3.connect(':memory:')")
    gist("stock", "def _tool_count():\n    from _db import db\n    return db.execute('select 7').fetchone()[0]")
    gist("_web", "import json, pydantic, wrapper")
    gist("wrapper", f"import _web\n{ADD}")
    await kernel.run("import _db, threading; go = threading.Event()")
    await kernel.exec("go.wait()", timeout=0)
    waiting = asyncio.create_task(kernel.call("count"))

    async def queued():
        return any(task["state"] == "queued" for task in json.loads(await kernel.resource("repld://tasks")))

    await eventually(queued)
    assert (await kernel.call("add", a=2)).text == "2"
    await kernel.exec("go.set()", now=True)
    assert (await waiting).text == "7"


async def test_a_call_is_a_task_that_blocks_nobody(kernel, gist):
    gist("sums", ADD + "async def _tool_ping(): return 'pong'")
    for name, source in {
        "busy": "def _tool_busy():\n    while True: 'stuck'",
        "awaiting": "import asyncio\nasync def _tool_awaiting():\n    await asyncio.sleep(600, 'stuck')",
        "busy_import": "def _tool_busy_import(): pass\nwhile True: 'stuck'",
        "asleep_import": "import time\nasync def _tool_asleep_import(): pass\ntime.sleep(600) or 'stuck'",
    }.items():
        gist(name, source)
        call = asyncio.create_task(kernel.call(name))
        task_id = await running_tool(kernel, "stuck")
        assert (await kernel.call("ping")).text == "pong"
        assert (await kernel.call("add", a=2)).text == "2"
        assert await kernel.run("import asyncio; print(await asyncio.sleep(0, 1))") == "1"
        assert (await kernel.cancel(task_id))["cancelled"]
        assert (await call).is_error


async def test_a_gist_that_fails_or_hangs_on_import_recovers_with_an_edit(kernel, gist):
    handler = "\nasync def _tool_probe(): return 'well'"
    for statement in ("raise SystemExit('no key')", "raise StopIteration('no key')"):
        gist("fragile", statement + handler)
        reply = await kernel.call("probe")
        assert reply.is_error and "no key" in reply.text
    gist("fragile", "import time\ntime.sleep(600) or 'stuck'" + handler)
    hung = asyncio.create_task(kernel.call("probe"))
    task_id = await running_tool(kernel, "stuck")
    gist("fragile", handler)
    assert (await kernel.call("probe")).text == "well"
    await kernel.cancel(task_id)
    assert (await hung).is_error
    assert (await kernel.call("probe")).text == "well"


async def test_a_slow_call_is_handed_back_as_a_task(project, monkeypatch):
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)
    assert toolbox.REPLY_SECONDS == 30
    monkeypatch.setattr(toolbox, "REPLY_SECONDS", 0)
    project.write("gists/slow.py", "import threading\ngo = threading.Event()\ndef _tool_slow(): return go.wait()")
    async with Bridge(project.path) as bridge:
        task = json.loads((await bridge.call_tool("slow")).content[0].text)
        assert task["done"] is False
        await bridge.call_tool("exec", {"code": "import slow; slow.go.set()", "timeout": 30, "now": True})
        reply = await bridge.call_tool("get_task", {"task_id": task["task_id"], "wait": 30})
        assert json.loads(reply.content[0].text)["text"] == "true\n"


async def test_a_change_after_the_host_has_left_harms_nothing(project, monkeypatch):
    monkeypatch.setenv("HOME", str(project.home))
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(project.runtime))
    monkeypatch.setattr(toolbox, "_POLL_SECONDS", 0.02)
    async with Bridge(project.path) as bridge:
        async with Client(bridge.server, mode="legacy") as client:
            await client.list_tools()
        project.write("gists/broken.py", "(")
        await eventually(lambda: bridge.agent.inbox.mailbox)
        await bridge.server.tools_changed()
        assert "broken.py does not parse" in (await bridge.call_tool("missing")).content[-1].text


async def test_each_change_is_announced(project, monkeypatch):
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(toolbox, "_POLL_SECONDS", 0.02)
    heard = []

    async def hear(message):
        heard.append(getattr(message, "method", None))

    linked = project.sibling("other").write("gists/far.py", "def _tool_far(): return 'far'")
    changes = [
        (lambda: project.write("gists/sums.py", ADD), ["add"]),
        (lambda: project.write("gists/sums.py", ADD.replace("add", "sum")), ["sum"]),
        (lambda: project.write("gists/.links", json.dumps({"far": str(linked)})), ["sum", "far"]),
        (lambda: (project.path / "gists/sums.py").unlink(), ["far"]),
    ]
    async with Bridge(project.path) as bridge, Client(bridge.server, mode="legacy", message_handler=hear) as client:
        await client.list_tools()
        for change, names in changes:
            heard.clear()
            change()
            await eventually(lambda: "notifications/tools/list_changed" in heard)
            assert [tool.name for tool in (await client.list_tools()).tools if tool.name not in BUILT_IN] == names
        assert (await client.call_tool("far")).content[0].text == "far"


async def test_the_agent_is_told_once_of_what_is_withheld(kernel, gist):
    gist("first", ADD + "def _tool_exec(): pass\ndef _tool_größe(): pass")
    gist("second", ADD)
    gist("broken", "def _tool_lost(:")
    gist("json", "def _tool_dump(): pass")
    gist("old", "__repld_tools__ = [{'name': 'old'}]\ndef _tool_old(args: dict): pass")
    fixed = gist("fixed", "(")
    assert list(await listed(kernel)) == ["add"]
    fixed.write_text("")
    await listed(kernel)
    digest = (await kernel.exec("pass")).digest
    for reason in (
        "first.py, line 4: the tool 'exec' is withheld: repld has a built-in",
        "'größe' is withheld: hosts take names",
        "second.py, line 1: the tool 'add' is withheld: the gist first has",
        "broken.py does not parse, so it has no tools",
        "json.py cannot be imported: json is a module of the standard library",
    ):
        assert reason in digest
    assert "fixed.py" not in digest and "old.py" not in digest
    reply = await kernel.call("größe")
    assert reply.is_error and "hosts take names" in reply.text and reply.digest == ""
