"""Turns an annotation into a shape, without evaluating it."""

from __future__ import annotations

import ast

from repld_gist.errors import GistError
from repld_gist.source import Unparsable, parse_expression
from repld_gist.tools import classes
from repld_gist.tools.metadata import annotate, keywords
from repld_gist.tools.scope import Scope
from repld_gist.tools.shapes import (
    ANY,
    NULL,
    STRING,
    Array,
    Choice,
    Map,
    Record,
    Reference,
    Scalar,
    Shape,
    Tuple,
    union_of,
)

MAX_TYPES = 2000
MAX_DEPTH = 40

_SCALARS = {
    **{name: name for name in ("str", "int", "float", "bool", "date", "time", "datetime")},
    **dict.fromkeys(("Any", "object", "JsonValue"), "any"),
    "Path": "path",
    "PurePath": "path",
    "UUID": "uuid",
    "Decimal": "decimal",
    "LiteralString": "str",
}
_ARRAYS = {
    *("list", "List", "Sequence", "MutableSequence", "Iterable", "Collection", "tuple", "Tuple"),
    *("set", "Set", "AbstractSet", "MutableSet", "frozenset", "FrozenSet"),
}
_MAPS = ("dict", "Dict", "Mapping", "MutableMapping")
_WRAPPERS = ("Required", "NotRequired", "ReadOnly", "Final", "InitVar")


class TooComplex(GistError):
    def __init__(self) -> None:
        super().__init__(f"its types have over {MAX_TYPES:,} parts or {MAX_DEPTH} levels, which hosts would reject")


class Resolver:
    """Reads the annotations of one tool."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.definitions: dict[str, Shape] = {}
        """The types that contain themselves."""
        self.unresolved: list[str] = []
        """The text of each type that was taken as any JSON."""
        self._open: dict[str, int] = {}
        self._recursive: set[str] = set()
        self._containers = 0
        self._depth = 0
        self._count = 0

    def shape(self, node: ast.expr) -> Shape:
        self._count += 1
        self._depth += 1
        if self._count > MAX_TYPES or self._depth > MAX_DEPTH:
            raise TooComplex
        shape = self._read(node)
        self._depth -= 1
        if shape is None:
            self.unresolved.append(ast.unparse(node))
        return shape or ANY

    def _read(self, node: ast.expr) -> Shape | None:
        match node:
            case ast.Constant(None):
                return NULL
            case ast.Constant(str(text)):
                return self._quoted(text)
            case ast.BinOp(op=ast.BitOr()):
                return union_of([self.shape(each) for each in _alternatives(node)])
            case ast.Subscript(head, ast.Tuple(arguments)):
                return self._generic(head, arguments)
            case ast.Subscript(head, argument):
                return self._generic(head, [argument])
            case ast.Name(name) if definition := self.scope.definition(node):
                return self._own(name, definition)
        known = self.scope.known(node) or ""
        if known in _ARRAYS:
            return Array(ANY)
        if known in _MAPS:
            return Map(STRING, ANY)
        return Scalar(_SCALARS[known]) if known in _SCALARS else None

    def _quoted(self, text: str) -> Shape | None:
        try:
            return self.shape(parse_expression(text))
        except Unparsable:
            return None

    def _generic(self, head: ast.expr, arguments: list[ast.expr]) -> Shape | None:
        match self.scope.known(head), arguments:
            case "Annotated", [inner, *notes]:
                shape = self.shape(inner)
                for note in notes:
                    shape = annotate(self.scope, shape, note)
                return shape
            case "Optional", [inner]:
                return union_of([self.shape(inner), NULL])
            case "Union", [_, *_]:
                return union_of([self.shape(each) for each in arguments])
            case "Literal", [_, *_]:
                return self._literal(arguments)
            case "tuple" | "Tuple", [inner, ast.Constant(value)] if value is ...:
                return Array(self._inside(inner))
            case "tuple" | "Tuple", _:
                return Tuple(tuple(self._inside(each) for each in arguments))
            case known, [inner] if known in _WRAPPERS:
                return self.shape(inner)
            case known, [inner] if known in _ARRAYS:
                return Array(self._inside(inner))
            case known, [key, value] if known in _MAPS:
                keys = self._inside(key)
                return Map(keys if isinstance(keys, Scalar | Choice) and keys != ANY else STRING, self._inside(value))
        return None

    def _inside(self, node: ast.expr) -> Shape:
        self._containers += 1
        shape = self.shape(node)
        self._containers -= 1
        return shape

    def _literal(self, arguments: list[ast.expr]) -> Shape | None:
        values, others = [], []
        for argument in arguments:
            if isinstance(value := self.scope.constant(argument), str | int | float | None):
                values.append(value)
            elif member := self.enum_member(argument):
                others.append(member)
            elif isinstance(argument, ast.Name | ast.Subscript) and isinstance(nested := self.shape(argument), Choice):
                others.append(nested)
            else:
                return None
        distinct = {(type(value), value): value for value in values}
        return union_of([*([Choice(tuple(distinct.values()))] if values else []), *others])

    def enum_member(self, node: ast.expr | None) -> Choice | None:
        """The choice of just that member, for `Colour.RED`."""
        if isinstance(node, ast.Attribute) and isinstance(enum := self.scope.definition(node.value), ast.ClassDef):
            members = classes.enum_members(self.scope, enum)
            if node.attr in members:
                return Choice((members[node.attr],))
        return None

    def _own(self, name: str, definition: ast.stmt | ast.expr) -> Shape | None:
        if name in self._open:
            if self._open[name] == self._containers:  # as in `A = A | int`, which describes no value
                return None
            self._recursive.add(name)
        elif name not in self.definitions:
            self._open[name] = self._containers
            shape = self._defined(definition)
            del self._open[name]
            if name not in self._recursive:
                return shape
            self.definitions[name] = shape or ANY
        return Reference(name)

    def _defined(self, definition: ast.stmt | ast.expr) -> Shape | None:
        match definition:
            case ast.Call(args=[_, inner]) if self.scope.called(definition) in ("NewType", "TypeAliasType"):
                return self.shape(inner)
            case ast.Call() | ast.ClassDef():
                self._containers += 1
                shape = self._class(definition)
                self._containers -= 1
                return shape
        return self.shape(definition) if isinstance(definition, ast.expr) else None

    def _class(self, definition: ast.Call | ast.ClassDef) -> Shape | None:
        match definition:
            case ast.ClassDef():
                return classes.class_shape(self.scope, self.shape, definition)
            case ast.Call(args=[_, ast.Dict(keys, values)]) if self.scope.called(definition) == "TypedDict":
                names = [self.scope.constant(key) for key in keys]
                if all(isinstance(name, str) for name in names):
                    total = self.scope.constant(keywords(definition).get("total")) is not False
                    hints = dict(zip(names, values, strict=True))
                    return Record(classes.typed_dict_fields(self.scope, self.shape, hints, total))
        return None


def _alternatives(node: ast.expr) -> list[ast.expr]:
    found: list[ast.expr] = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
        found.append(node.right)
        node = node.left
    return [node, *reversed(found)]
