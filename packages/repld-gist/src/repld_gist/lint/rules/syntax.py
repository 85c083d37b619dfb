"""Python can read and compile the file. The engine reports a file that does not even parse."""

from __future__ import annotations

import warnings

import libcst as cst

from repld_gist.lint.rule import Example, Rule
from repld_gist.source import Problem, Source

_FILENAME = "<repld lint>"


class Syntax(Rule):
    NAME = "syntax"
    INVALID = (
        Example("rates = await load_rates()", "'await' outside function"),
        Example("def total(:\n    pass", "syntax"),
        Example("def total(a, a):\n    pass", "duplicate"),
        Example("x = 1\nfrom __future__ import annotations", "beginning of the file"),
        Example("type Rate = float\nprint(f'{await load('a')}')", "'await' outside function"),
        Example("x = '\0'", "null bytes"),
        Example("def rows() -> " + " | ".join(["dict"] * 50_000) + ": ...", "nested too deeply"),
    )
    VALID = (
        Example("async def rates():\n    return await load_rates()"),
        Example("pattern = '\\d'\nsame = pattern is 1"),
        Example("type Rows[T] = list[T]\nlazy import json\ndef first[T](rows: Rows[T]): return t'{rows['a']}'"),
        Example("total = " + " + ".join(["1"] * 1200)),
    )

    def visit_Module(self, node: cst.Module) -> None:
        # libcst knows the grammar, and only the compiler the rest, such as where `await` may stand.
        if problem := compile_problem(self.gist.tree.source):
            self.problems.append(problem)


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
