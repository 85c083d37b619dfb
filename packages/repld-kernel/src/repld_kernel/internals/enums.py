"""The tables in which an Enum keeps its members."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum
from typing import Any

OWNER = "__objclass__"


def repoint_members(owner: type[Enum], lasting: Mapping[int, Any]) -> None:
    """Swap members for others, given by the id of the one that each replaces."""
    for table in (owner._member_map_, owner._value2member_map_):
        table.update({key: lasting.get(id(member), member) for key, member in table.items()})
