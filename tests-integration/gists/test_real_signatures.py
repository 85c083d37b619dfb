"""Calls are checked against real annotations, on whatever pydantic the project has."""

import json

import pytest

from harness import eventually
from harness.installing import uv

SHAPES = """
    from dataclasses import dataclass
    @dataclass
    class Box:
        width: int
"""


async def properties(agent, name):
    [tool] = [each for each in (await agent.client.list_tools()).tools if each.name == name]
    return tool.input_schema["properties"]


async def test_the_real_schema_and_its_check_follow_edits(kernel, gist):
    source = """
        from typing import Annotated
        from pydantic import Field
        from _shapes import Box
        TOP = 10 * {}
        def _tool_pack(box: Box, count: Annotated[int, Field(le=TOP)] = 1):
            return repr(box)
    """
    gist("_shapes", SHAPES)
    gist("packing", source.format(10))
    assert await properties(kernel, "pack") == {"box": {}, "count": {"type": "integer", "default": 1}}
    kernel.notifications.clear()
    await kernel.run("import packing")

    async def has_real_schema():
        return "maximum" in (await properties(kernel, "pack"))["count"]

    await eventually(has_real_schema)
    await eventually(lambda: "notifications/tools/list_changed" in kernel.notifications)
    assert (await properties(kernel, "pack"))["box"]["required"] == ["width"]
    refused = await kernel.call("pack", box={"width": 1}, count=999)
    assert refused.is_error and refused.text.endswith("`count`: Input should be less than or equal to 100.")
    assert "Traceback" not in refused.text

    gist("packing", source.format(100))
    assert (await kernel.call("pack", box='{"width": 1}', count=999)).text == "reloaded gists/packing.py\nBox(width=1)"
    assert (await properties(kernel, "pack"))["count"]["maximum"] == 1000

    gist("_shapes", SHAPES + "        depth: int = 3\n")
    assert (
        await kernel.call("pack", box={"width": 1, "depth": "2"})
    ).text == "reloaded gists/_shapes.py\nBox(width=1, depth=2)"

    async def lists_depth():
        return "depth" in (await properties(kernel, "pack"))["box"]["properties"]

    await eventually(lists_depth)


@pytest.mark.parametrize("future", ["", "from __future__ import annotations"])
async def test_a_tool_follows_edits_to_the_projects_models_and_limits(kernel, gist, future):
    models = f"""
        {future}
        from pydantic import BaseModel, Field
        TOP = {{}}
        class Line(BaseModel):
            count: int = Field(le=TOP)
            {{}}
        class Order(BaseModel):
            lines: list[Line]
    """
    source = f"""
        {future}
        from pydantic import Field
        from orders import TOP, Order
        def _tool_place(order: Order, copies: int = Field(TOP, le=TOP)):
            return [order, copies, isinstance(order, Order)]
    """
    kernel.project.write("orders.py", models.format(5, ""))
    gist("shop", source)
    order = {"lines": [{"count": 7}]}
    refused = (await kernel.call("place", order=order, copies=7)).text
    assert "`order.lines.0.count`" in refused and "`copies`" in refused
    kernel.project.write("orders.py", models.format(9, "gift: bool = False"))
    placed = await kernel.call("place", order=order)
    assert '[{"lines": [{"count": 7, "gift": false}]}, 9, true]' in placed.text


async def test_a_project_without_pydantic(project, connect):
    project.make_venv()
    project.write("shapes/boxes.py", SHAPES)
    loads = "import dataclasses, typing\nif typing.TYPE_CHECKING:\n    from .boxes import Box\n"
    project.write("shapes/__init__.py", f"{loads}@dataclasses.dataclass\nclass Load:\n    box: 'Box'")
    project.write("pkgutil.py", "raise SystemExit('not the standard one')")
    project.write("gists/packing.py", "import shapes\ndef _tool_pack(loads: list[shapes.Load]): return repr(loads)")
    agent = await connect()
    refused = await agent.call("pack", loads=[{"box": {"width": "wide"}}])
    assert "`loads.0.box.width`: should be of type integer" in refused.text
    assert (await agent.call("pack", loads=[{"box": {"width": 1}}])).text == "[Load(box=Box(width=1))]"
    assert await agent.value("__import__('importlib.util').util.find_spec('pydantic')") is None


@pytest.mark.heavy
@pytest.mark.parametrize("requirement", ["pydantic==1.10.*", "pydantic==2.4.*", "pydantic==2.9.*"])
async def test_a_project_with_an_older_pydantic(project, connect, requirement):
    project.make_venv()
    uv("pip", "install", "--python", project.path / ".venv", requirement, cwd=project.path)
    project.write(
        "people.py", "import pydantic\nclass Who(pydantic.BaseModel):\n    name: str = pydantic.Field(alias='N')"
    )
    source = """
        from pydantic import Field
        from people import Who
        TOP = 10 * 10
        def _tool_greet(who: list[Who], times: int = Field(TOP, le=TOP), tags: list = Field(default_factory=list)):
            return [who[0].name, times, tags]
    """
    project.write("gists/greeting.py", source)
    agent = await connect()
    assert (await agent.call("greet", who=json.dumps([{"N": "Åse"}]))).json == ["Åse", 100, []]
    refused = (await agent.call("greet", who=[{}], times=999)).text
    assert "`who.0.N`" in refused and "`times`" in refused
    listed = await properties(agent, "greet")
    assert listed["who"]["items"]["required"] == ["N"] and listed["times"]["maximum"] == 100
