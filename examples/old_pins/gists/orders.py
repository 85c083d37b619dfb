"""Orders, read from the shop's page."""

import pydantic

import repld

__repld_deps__ = ["pydantic<2"]


class Order(pydantic.BaseModel):
    item: str
    units: int

    @pydantic.validator("item")
    def tidy(cls, item):
        return item.strip().lower()


async def read_orders() -> list[dict]:
    """The rows of the open page. -> [{item, units}]"""
    tab = await repld.browser.get("*/orders.html")
    rows = await tab.js("[...document.querySelectorAll('tr')].map(row => [...row.cells].map(cell => cell.textContent))")
    return [Order(item=item, units=units).dict() for item, units in rows]


async def _tool_count_units(order: Order) -> int:
    """Count the units of an item on the page, were this order added."""
    return order.units + sum(each["units"] for each in await read_orders() if each["item"] == order.item)
