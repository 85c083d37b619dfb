"""Python can read and compile the file. The engine reports a file that does not even parse."""

from __future__ import annotations

import warnings
from collections.abc import Iterator

from repld_gist.lint.rule import Example, Rule, Subject
from repld_gist.source import Problem, Source

_FILENAME = "<repld lint>"


def check(gist: Subject) -> Iterator[Problem]:
    if problem := compile_problem(gist.source):
        yield problem


def compile_problem(source: Source) -> Problem | None:
    warnings.filterwarnings("ignore", module=_FILENAME)
    try:
        compile(source.tree, _FILENAME, "exec", dont_inherit=True)
    except SyntaxError as error:
        return Problem.of(error)
    except ValueError as error:
        return Problem(1, 1, str(error))
    except RecursionError:
        return None  # a tree has a lower limit on its depth than the text that it came from
    return None


RULE = Rule(
    "syntax",
    check,
    invalid=[
        Example("rates = await load_rates()", "'await' outside function"),
        Example("def total(:\n    pass", "syntax"),
        Example("def total(a, a):\n    pass", "duplicate"),
        Example("x = 1\nfrom __future__ import annotations", "beginning of the file"),
        Example("x = '\0'", "null bytes"),
        Example("def rows() -> " + " | ".join(["dict"] * 900) + ": ...", "nested too deeply"),
    ],
    valid=[
        Example("async def rates():\n    return await load_rates()"),
        Example("pattern = '\\d'\nsame = pattern is 1"),
        Example("total = " + " + ".join(["1"] * 1200)),
    ],
)
