"""What the names at the top of a gist stand for."""

from __future__ import annotations

import ast
import json
from typing import Any

from repld_gist.source import Function, Source, assignments

# Names from these modules are known by their last part, however they were imported.
_KNOWN_MODULES = {
    "builtins",
    "collections",
    "dataclasses",
    "datetime",
    "decimal",
    "enum",
    "pathlib",
    "pydantic",
    "typing",
    "typing_extensions",
    "uuid",
}


class Scope:
    def __init__(self, source: Source) -> None:
        self.imports: dict[str, str] = {}
        """The dotted path of each imported name."""
        self._definitions: dict[str, ast.stmt | ast.expr] = {}
        for statement in source.statements:
            if isinstance(statement, ast.Import | ast.ImportFrom):
                self._import(statement)
            elif isinstance(statement, ast.ClassDef | Function):
                self._definitions[statement.name] = statement
            elif type(statement).__name__ == "TypeAlias":  # `type X = ...`, from Python 3.12
                alias: Any = statement
                self._definitions[alias.name.id] = alias.value
            else:
                self._definitions |= assignments(statement)

    def definition(self, node: ast.expr) -> ast.stmt | ast.expr | None:
        """The class, function or value that the gist itself gives to a name."""
        return self._definitions.get(node.id) if isinstance(node, ast.Name) else None

    def known(self, node: ast.expr) -> str | None:
        """Gives "Path" for `Path`, `pathlib.Path` or an alias of it; None for a name from any other library."""
        attributes: list[str] = []
        while isinstance(node, ast.Attribute):
            attributes.insert(0, node.attr)
            node = node.value
        if not isinstance(node, ast.Name) or node.id in self._definitions:
            return None
        parts = [*self.imports.get(node.id, f"builtins.{node.id}").split("."), *attributes]
        return parts[-1] if parts[0] in _KNOWN_MODULES else None

    def called(self, node: ast.expr | None) -> str | None:
        """The known function that `node` calls."""
        return self.known(node.func) if isinstance(node, ast.Call) else None

    def constant(self, node: ast.expr | None) -> Any:
        """The JSON data that `node` spells out, directly or through one name; else `...`."""
        value = node and (self.definition(node) or node)
        if not isinstance(value, ast.expr):
            return ...
        try:
            text = json.dumps(ast.literal_eval(value), allow_nan=False, ensure_ascii=False)
            return json.loads(text.encode())  # a lone surrogate cannot be sent
        except (ValueError, TypeError, RecursionError, OverflowError):
            return ...

    def _import(self, statement: ast.Import | ast.ImportFrom) -> None:
        for alias in statement.names:
            if isinstance(statement, ast.ImportFrom):
                name = alias.asname or alias.name
                meaning = "." * statement.level + ".".join(filter(None, (statement.module, alias.name)))
            elif alias.asname:
                name, meaning = alias.asname, alias.name
            else:
                name = meaning = alias.name.partition(".")[0]
            self.imports[name] = meaning
            self._definitions.pop(name, None)
