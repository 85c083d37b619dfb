"""Python can read and compile the file. The engine reports a file that does not even parse."""

from __future__ import annotations

import libcst as cst

from repld_gist.lint.rule import Example, Rule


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
        Example("total = " + " + ".join(["1"] * 2200)),
        Example("text = (" + '"a"\n' * 4000 + ")"),
        Example("(total): int = 1\nif total:\n  \\\n  pass"),
        Example('query = t"select {1} " rt"from \\d"'),
    )

    def visit_Module(self, node: cst.Module) -> None:
        # libcst knows the grammar, and only the compiler the rest, such as where `await` may stand.
        if problem := self.gist.tree.source.compile_problem():
            self.problems.append(problem)
