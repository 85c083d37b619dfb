"""Cells as a script that plain Python runs, though a cell may await, or use an earlier cell's value."""

from __future__ import annotations

import ast
import dis
import inspect
import warnings

from repld_cli.transcript.wording import task_name
from repld_kernel.records.history import Cell
from repld_kernel.records.parts import result_of

RESTARTED = "The kernel was restarted here, and its variables were lost."
_KERNEL_NAMES = {"repld", "notify", "defer", "every", "no_display", "display", "ask", "confirm", "choose", "browser"}
_BINDING_OPERATIONS = ("STORE_NAME", "DELETE_NAME", "STORE_GLOBAL")


def as_script(cells: list[Cell]) -> str:
    with warnings.catch_warnings(action="ignore"):  # the kernel showed them when it ran the code
        trees = [_parse(cell) for cell in cells]
        nodes = (node for tree in filter(None, trees) for node in ast.walk(tree))
        script = _Script([node for node in nodes if isinstance(node, ast.Name)])
        for before, cell, tree in zip([cells[0], *cells], cells, trees, strict=False):
            if cell.kernel != before.kernel:
                script.sections.append(f"# {RESTARTED}")
            script.add(cell, tree)
    return script.text()


def _parse(cell: Cell) -> ast.Module | None:
    """None if the cell did not succeed, or is written for a newer Python than this one."""
    try:
        return ast.parse(cell.code) if cell.task["state"] == "done" else None
    except SyntaxError:
        return None


class _Script:
    def __init__(self, names: list[ast.Name]) -> None:
        self.sections: list[str] = []
        self._names_read = {name.id for name in names if isinstance(name.ctx, ast.Load)}
        self._names_bound = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        self._futures: set[str] = set()
        self._awaits = False

    def add(self, cell: Cell, tree: ast.Module | None) -> None:
        heading, state = f"# %% {task_name(cell.task)}", cell.task["state"]
        if tree is not None:
            code = self._runnable(cell, tree)
        elif state == "done":
            code = cell.code
        else:
            heading += f" ({cell.task['error'] or state if cell.task['done'] else 'still running'})"
            code = "\n".join(f"# {line}".rstrip() for line in cell.code.replace("\0", "\\0").split("\n"))
        self.sections.append(f"{heading}\n{code}")

    def text(self) -> str:
        preamble = ["# Cells exported from repld. Those that did not succeed are commented out."]
        if needed := sorted(self._names_read & _KERNEL_NAMES - self._names_bound):
            preamble[0] += f"\n# Run it with `repld exec < FILE`, since it uses {', '.join(needed)}."
        if self._futures:
            preamble.append(f"from __future__ import {', '.join(sorted(self._futures))}")
        if self._awaits:
            preamble.append("import asyncio\n\n_runner = asyncio.Runner()  # one event loop for the cells that await")
        if self._names_read & {"__", "___"}:
            preamble.append("_ = __ = None")
        return "\n\n".join([*preamble, *self.sections]) + "\n"

    def _runnable(self, cell: Cell, tree: ast.Module) -> str:
        """The cell's own text where that will do, since a rewritten one has lost its comments."""
        futures = [each for each in tree.body if isinstance(each, ast.ImportFrom) and each.module == "__future__"]
        self._futures.update(alias.name for each in futures for alias in each.names)
        statements = [each for each in tree.body if each not in futures]
        numbered = f"_{cell.task['cell']}"
        # The kernel also binds a value that it does not show.
        has_value = result_of(cell.task) is not None or numbered in self._names_read
        if has_value and statements and isinstance(statements[-1], ast.Expr):
            statements[-1:] = self._bindings(statements[-1], numbered)
        module = ast.fix_missing_locations(ast.Module(statements, []))
        code = compile(ast.unparse(module), "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        if code.co_flags & inspect.CO_COROUTINE:
            self._awaits = True
            stored = {each.argval for each in dis.get_instructions(code) if each.opname in _BINDING_OPERATIONS}
            return _in_coroutine(statements, stored, f"_cell_{cell.task['cell'] or 'init'}")
        return cell.code if statements == tree.body else ast.unparse(module)

    def _bindings(self, last: ast.Expr, numbered: str) -> list[ast.stmt]:
        """Bind the cell's value to those of the kernel's result names that some cell reads."""
        if self._names_read & {"__", "___"}:
            return ast.parse(f"{numbered} = {ast.unparse(last)}\n_, __, ___ = {numbered}, _, __").body
        names = [name for name in ("_", numbered) if name in self._names_read]
        return ast.parse(" = ".join([*names, ast.unparse(last)])).body if names else [last]


def _in_coroutine(statements: list[ast.stmt], stored: set[str], name: str) -> str:
    """The statements as the body of a coroutine that is run at once, and whose variables are global."""
    starred = [each for each in statements if isinstance(each, ast.ImportFrom) and each.names[0].name == "*"]
    body = [each for each in statements if each not in starred]
    pending: list[ast.AST] = list(body)
    for node in pending:
        if isinstance(node, ast.AnnAssign):
            node.simple = 0  # a global can be annotated only in parentheses
        elif not isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            pending += ast.iter_child_nodes(node)
    wrapper = ast.parse(f"async def {name}(): pass\n_runner.run({name}())")
    function = wrapper.body[0]
    assert isinstance(function, ast.AsyncFunctionDef)
    function.body = [ast.Global(sorted(stored)), *body] if stored else body
    wrapper.body[:0] = starred
    return ast.unparse(wrapper)
