"""The shapes of a gist's own classes: enums, TypedDicts, dataclasses, named tuples and pydantic models."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator

from repld_gist.source import assignments
from repld_gist.tools.metadata import field_options, layers, with_default
from repld_gist.tools.scope import Scope
from repld_gist.tools.shapes import ANY, Choice, Field, Json, Record, Shape

ReadShape = Callable[[ast.expr], Shape]

_ENUMS = {"Enum", "StrEnum", "IntEnum", "Flag", "IntFlag"}
_NEUTRAL_BASES = {"object", "Generic"}


def class_shape(scope: Scope, read: ReadShape, definition: ast.ClassDef) -> Shape | None:
    """None for a class that cannot be built from JSON."""
    lineage, bases = _ancestry(scope, definition)
    if bases & _ENUMS:
        values = tuple(dict.fromkeys(enum_members(scope, definition).values()))
        return Choice(values) if values else None
    if "BaseModel" in bases:
        # The model has the last word, so keys that are not seen here still reach it.
        renamed = any("alias_generator" in _words(each) for each in lineage)
        return Record({} if renamed else _fields(scope, read, lineage, model=True), extra=ANY)
    if bases - _NEUTRAL_BASES == {"TypedDict"}:
        fields: dict[str, Field] = {}
        for each in lineage:
            total = next((scope.constant(option.value) for option in each.keywords if option.arg == "total"), True)
            fields |= typed_dict_fields(scope, read, {name: hint for name, hint, _ in _annotated(each)}, bool(total))
        return Record(fields)
    if bases - _NEUTRAL_BASES == {"NamedTuple"}:
        return Record(_fields(scope, read, lineage[:1]))
    if dataclasses := [each for each in lineage if _is_dataclass(scope, each)]:
        # A base from elsewhere may have fields of its own.
        return Record(_fields(scope, read, dataclasses), extra=ANY if None in bases else None)
    return None


def enum_members(scope: Scope, definition: ast.ClassDef) -> dict[str, Json]:
    """What chooses each member: its value if every value is written out as JSON, and otherwise its name."""
    bases = _ancestry(scope, definition)[1]
    members = {
        name: name.lower() if "StrEnum" in bases and scope.called(value) == "auto" else scope.constant(value)
        for statement in definition.body
        for name, value in assignments(statement).items()
        if not name.startswith("_")
    }
    if not bases & _ENUMS:
        return {}
    plain = all(isinstance(value, str | int | float | None) for value in members.values())
    return members if plain else {name: name for name in members}


def typed_dict_fields(scope: Scope, read: ReadShape, hints: dict[str, ast.expr], total: bool) -> dict[str, Field]:
    fields = {}
    for name, hint in hints.items():
        marks = {scope.known(each.value) for each in layers(hint)}
        fields[name] = Field(read(hint), "Required" in marks or (total and "NotRequired" not in marks))
    return fields


def _fields(scope: Scope, read: ReadShape, lineage: list[ast.ClassDef], *, model: bool = False) -> dict[str, Field]:
    fields = {}
    declared = {name: (hint, value) for each in lineage for name, hint, value in _annotated(each)}
    for name, (hint, value) in declared.items():
        head = scope.known(hint.value if isinstance(hint, ast.Subscript) else hint)
        options = {key: scope.constant(option) for key, option in field_options(scope, hint, value).items()}
        private = model and (name.startswith("_") or name == "model_config")
        if private or head in ("ClassVar", "KW_ONLY") or options.get("init") is False:
            continue
        key = options.get("validation_alias", options.get("alias", name)) if model else name
        if isinstance(key, str):  # any other alias is left to the model
            fields[key] = with_default(scope, read(hint), hint, value)
    return fields


def _annotated(definition: ast.ClassDef) -> Iterator[tuple[str, ast.expr, ast.expr | None]]:
    for statement in definition.body:
        if isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name):
            yield statement.target.id, statement.annotation, statement.value


def _ancestry(scope: Scope, definition: ast.ClassDef) -> tuple[list[ast.ClassDef], set[str | None]]:
    """The class after its ancestors in this file, and the names of its other bases (None for an unknown one)."""
    lineage: list[ast.ClassDef] = []
    bases: set[str | None] = set()
    seen = {definition}

    def visit(each: ast.ClassDef) -> None:
        for base in reversed(each.bases):
            named = base.value if isinstance(base, ast.Subscript) else base
            parent = scope.definition(named)
            if not isinstance(parent, ast.ClassDef):
                bases.add(scope.known(named))
            elif parent not in seen:
                seen.add(parent)
                visit(parent)
        lineage.append(each)

    visit(definition)
    return lineage, bases


def _is_dataclass(scope: Scope, definition: ast.ClassDef) -> bool:
    return any((scope.called(each) or scope.known(each)) == "dataclass" for each in definition.decorator_list)


def _words(definition: ast.ClassDef) -> set[object]:
    """Every name, keyword and string in a class, since a model can be configured through any of them."""
    values = (getattr(node, key, None) for node in ast.walk(definition) for key in ("id", "arg", "value"))
    return {value for value in values if isinstance(value, str)}
