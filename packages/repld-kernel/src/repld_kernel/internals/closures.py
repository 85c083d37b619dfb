"""Gives a live function code that closes over other variables, which Python itself has no way to do."""

from __future__ import annotations

import functools
import operator
from types import CellType, CodeType, FunctionType


def set_code_and_closure(function: FunctionType, code: CodeType, cells: tuple[CellType, ...]) -> None:
    import ctypes  # late: few edits need it

    set_closure = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.py_object)(
        ("PyFunction_SetClosure", ctypes.pythonapi)
    )
    steps = [
        functools.partial(set_closure, function, cells or None),
        functools.partial(setattr, function, "__code__", code),
    ]
    # A call between the two would crash. Run from C, they leave no point at which another thread gets a turn.
    list(map(operator.call, steps))
