import pytest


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
