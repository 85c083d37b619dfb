"""What a cell or a module names, calls and changes."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Sequence

from repld_cli.export import source

_MAKES_A_TASK = re.compile(r"asyncio\.(gather|shield|get_running_loop)|(.*\.)?(create_task|ensure_future)")
_RUNS_A_LOOP = re.compile(r"asyncio\.run|.*\.run_until_complete")


class Reading:
    """It walks the tree once. Code that this Python cannot parse reads as empty."""

    def __init__(self, code: str) -> None:
        self.code = code
        try:
            self.tree, self.parses = ast.parse(code), True
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            self.tree, self.parses = ast.Module([], []), False
        self.at_once = list(source.nodes_run_with(self.tree))
        """The nodes that run with the code, and not when a function of it is called."""
        functions = (node for node in self.at_once if isinstance(node, source.SCOPES))
        in_functions = [node for function in functions for node in ast.walk(function) if node is not function]
        self.nodes = self.at_once + in_functions
        self.read = _names_read(self.nodes)
        self.read_in_functions = _names_read(in_functions)
        self.calls = {source.dotted_name(node.func) for node in self.at_once if isinstance(node, ast.Call)}
        self._imports = [node for node in self.nodes if isinstance(node, ast.Import | ast.ImportFrom)]

    def needs_loop(self) -> bool:
        """Whether it awaits, or makes asyncio tasks with no loop of its own."""
        if self.parses and source.awaits(self.code):
            return True
        return any(map(_MAKES_A_TASK.fullmatch, self.calls)) and not any(map(_RUNS_A_LOOP.fullmatch, self.calls))

    def words(self) -> set[str]:
        """The names of its variables, attributes and imports."""
        names = {node.id for node in self.nodes if isinstance(node, ast.Name)}
        attributes = {node.attr for node in self.nodes if isinstance(node, ast.Attribute)}
        return names | attributes | {word for name in self.imports() for word in name.split(".")}

    def imports(self, package: Sequence[str] = ()) -> set[str]:
        """With their parents, and with the names in `from package import name`, since those may be modules too."""
        names: list[list[str]] = []
        for node in self._imports:
            if isinstance(node, ast.Import):
                names += [alias.name.split(".") for alias in node.names]
            else:
                base = package[: len(package) + 1 - node.level] if node.level else ()
                names += [[*base, *filter(None, (node.module or "").split(".")), alias.name] for alias in node.names]
        return {".".join(name[:length]) for name in names for length in range(1, len(name) + 1)}

    def changed(self) -> set[str]:
        """The variables that it assigns, assigns into, or calls a method of for its effect."""
        changed = set()
        for node in self.at_once:
            match node:
                case (
                    ast.Name(ctx=ast.Store() | ast.Del())
                    | ast.Attribute(ctx=ast.Store() | ast.Del())
                    | ast.Subscript(ctx=ast.Store() | ast.Del())
                ):
                    changed.add(_variable_of(node))
                case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner))):
                    changed.add(_variable_of(owner))
        return changed - {""}


def _names_read(nodes: Iterable[ast.AST]) -> set[str]:
    return {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store)}


def _variable_of(node: ast.expr) -> str:
    """`rows` for `rows[0].price`."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""
