"""Links a function that came back from saved state to its module's code, so that it follows edits as others do."""

from __future__ import annotations

import inspect
from types import CodeType, FunctionType

from repld_kernel.live.patching.functions import set_code
from repld_kernel.live.reading.outlines import Outlines

_CALLING = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS


def link_copy(outlines: Outlines, copy: FunctionType) -> None:
    """If its file has changed since the save, it gets today's code, provided that its arguments and closure fit."""
    loaded, saved = outlines.home_of(copy), copy.__code__
    if loaded is None or loaded is outlines.cells:
        return
    outline = outlines.of(loaded)
    codes = (code for step in outline.steps for code in (step.in_effect or step.statement).codes)
    namesakes = [code for code in codes if code.co_qualname == saved.co_qualname]
    same = [code for code in namesakes if _body(code) == _body(saved)]
    same.sort(key=lambda code: abs(code.co_firstlineno - saved.co_firstlineno))
    # A lambda has no name to be known by, so an edited one may be another.
    is_known = len(namesakes) == 1 and saved.co_name != "<lambda>"
    cells = dict(zip(saved.co_freevars, copy.__closure__ or (), strict=True))
    for code in same[:1] or (namesakes if is_known else ()):
        if _parameters(code) == _parameters(saved) and cells.keys() >= set(code.co_freevars):
            set_code(copy, code, tuple(cells[name] for name in code.co_freevars))
            outline.copies.add(copy)


def _body(code: CodeType) -> object:
    constants = [_body(each) if isinstance(each, CodeType) else (type(each), each) for each in code.co_consts]
    return code.co_code, code.co_names, constants


def _parameters(code: CodeType) -> object:
    return code.co_argcount, code.co_varnames[: code.co_argcount + code.co_kwonlyargcount], code.co_flags & _CALLING
