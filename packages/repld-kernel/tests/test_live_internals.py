"""What live code relies on in CPython. The web frameworks' part is in tests-integration/live/test_real_code.py."""

import enum
import importlib
import types

from repld_kernel.internals import enums
from repld_kernel.internals.closures import set_code_and_closure
from repld_kernel.internals.importing import abandon_import


def test_a_function_can_gain_and_lose_a_closure():
    captured = 1

    def plain():
        return 0

    def closing():
        return captured

    code = plain.__code__
    set_code_and_closure(plain, closing.__code__, (types.CellType(7),))
    assert plain() == 7
    set_code_and_closure(plain, code, ())
    assert (plain(), plain.__closure__) == (0, None)


def test_an_enum_looks_its_members_up_in_the_tables():
    color = enum.Enum("Color", "RED BLUE")
    assert vars(color.RED)[enums.OWNER] is color
    enums.repoint_members(color, {id(color["RED"]): color.BLUE})
    assert color["RED"] is color(1) is color.BLUE


def test_an_abandoned_import_leaves_its_lock_behind():
    lock = importlib._bootstrap._get_module_lock("abandoned")
    assert importlib._bootstrap._get_module_lock("abandoned") is lock
    abandon_import("abandoned")
    assert importlib._bootstrap._get_module_lock("abandoned") is not lock
