"""Turns a real annotation into a shape."""

from __future__ import annotations

import dataclasses
import enum
import inspect
import re
import types
import typing
from collections import abc, deque
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any, ForwardRef, Literal, get_args, get_origin

from repld_gist.tools.shapes import (
    ANY,
    NULL,
    STRING,
    Array,
    Field,
    Map,
    Record,
    Reference,
    Shape,
    Tuple,
    Union,
    union_of,
)
from repld_kernel.errors import RepldError
from repld_kernel.gists.signatures import leaves, models, names
from repld_kernel.gists.signatures.names import Namespace
from repld_kernel.gists.signatures.notes import Notes

_MAX_TYPES = 5000
_ARRAYS: dict[object, Callable[[Any], object] | None] = {
    **dict.fromkeys((list, abc.Sequence, abc.MutableSequence, abc.Iterable, abc.Collection)),
    **dict.fromkeys((set, abc.Set, abc.MutableSet), set),
    **{kind: kind for kind in (frozenset, tuple, deque)},
}
_MAPS = (dict, abc.Mapping, abc.MutableMapping)
_WRAPPERS = ("Required", "NotRequired", "ReadOnly", "Final")


class Reader:
    """Reads the annotations of one tool. A type that it does not know takes any JSON."""

    def __init__(self) -> None:
        self.definitions: dict[str, Shape] = {}
        """The types that contain themselves."""
        self._open: set[object] = set()
        self._recursive: dict[object, str] = {}
        self._count = 0

    def field(self, hint: Any, default: Any, namespace: Namespace) -> Field:
        """`default` is `Parameter.empty` if there is none."""
        hint = _evaluated(hint, namespace)
        if models.is_field(default):
            hint, default = Annotated[hint, default], inspect.Parameter.empty
        shape = self.shape(hint, namespace)
        if default is not inspect.Parameter.empty and default is not ...:
            return Field(shape, required=False, default=leaves.as_default(default, shape))
        notes = Notes(get_args(hint)[1:] if get_origin(hint) is Annotated else ())
        return Field(shape, notes.supply is None, leaves.as_default(notes.default, shape), notes.supply)

    def shape(self, hint: Any, namespace: Namespace) -> Shape:
        self._count += 1
        if self._count > _MAX_TYPES:
            raise RepldError(f"its type has over {_MAX_TYPES:,} parts.")
        origin, arguments = get_origin(hint) or hint, get_args(hint)
        if isinstance(hint, str | ForwardRef):
            text = hint if isinstance(hint, str) else hint.__forward_arg__
            key = (text, id(namespace))
            return self._named(key, text, lambda: self.shape(_evaluated(hint, namespace), namespace))
        if type(origin).__name__ == "TypeAliasType":
            if origin.__name__ == "JsonValue":  # pydantic's is any JSON, spelled out in parts that only it can read
                return ANY
            return self._named(origin, origin.__name__, lambda: self.shape(origin.__value__, _home(origin)))
        if isinstance(hint, typing.NewType):
            return self.shape(hint.__supertype__, _home(hint))
        if isinstance(hint, dataclasses.InitVar):
            return self.shape(hint.type, namespace)
        if arguments and _form(hint) in _WRAPPERS:
            return self.shape(arguments[0], namespace)
        if origin is Annotated and arguments:
            return self._annotated(_evaluated(arguments[0], namespace), Notes(arguments[1:]), namespace)
        if origin in (typing.Union, types.UnionType) and arguments:
            return self._union(hint, namespace)
        if origin is Literal:
            return leaves.literal(arguments)
        if isinstance(origin, type):
            return (
                leaves.scalar(origin)
                or self._container(origin, arguments, namespace)
                or self._class(origin, hint, namespace)
            )
        return NULL if hint is None else STRING if hint is typing.LiteralString else ANY

    def _annotated(self, inner: Any, notes: Notes, namespace: Namespace) -> Shape:
        failure = None
        if notes.checks and (library := models.library_for(*notes.checks)):
            try:
                hint = Annotated[inner, *notes.checks]
                return notes.described(models.delegate(library, hint, namespace, self.definitions))
            except models.Unsupported as error:  # such as a `typing.TypedDict` inside it, before Python 3.12
                failure = error
        return notes.described(notes.bounded(self.shape(inner, namespace), failure))

    def _union(self, hint: Any, namespace: Namespace) -> Shape:
        options = [each for each in get_args(hint) if each is not type(None)]
        # A model ignores keys that it does not know, so the first that fits need not be the best, which pydantic finds.
        if sum(map(models.holds_model, options)) > 1 and (library := models.library_for(hint)):
            try:
                return models.delegate(library, hint, namespace, self.definitions)
            except models.Unsupported:
                pass
        return union_of([self.shape(each, namespace) for each in get_args(hint)])

    def _container(self, kind: type, arguments: tuple[Any, ...], namespace: Namespace) -> Shape | None:
        if kind is tuple and arguments and arguments[-1] is not ...:
            return Tuple(tuple(self.shape(each, namespace) for each in arguments), build=tuple)
        if kind in _ARRAYS:
            return Array(self.shape(arguments[0], namespace) if arguments else ANY, build=_ARRAYS[kind])
        if kind in _MAPS:
            key, value = (self.shape(each, namespace) for each in (*arguments, Any, Any)[:2])
            return Map(STRING if key == ANY or isinstance(key, Union) else key, value)
        return None

    def _class(self, kind: type, hint: Any, namespace: Namespace) -> Shape:
        if library := models.library_for(kind):
            return models.delegate(library, hint, namespace, self.definitions)
        if issubclass(kind, enum.Enum):
            return leaves.enumeration(kind)
        if issubclass(kind, dict) and hasattr(kind, "__required_keys__"):
            return self._named(kind, kind.__name__, lambda: self._typed_dict(kind))
        if dataclasses.is_dataclass(kind) or (issubclass(kind, tuple) and hasattr(kind, "_fields")):
            return self._named(kind, kind.__name__, lambda: self._constructor(kind))
        return ANY

    def _typed_dict(self, kind: Any) -> Shape:
        fields = {}
        for name, (hint, namespace) in names.annotations_of(kind).items():
            hint = _evaluated(hint, namespace)
            # The class cannot see a `NotRequired` that is written as text.
            mark = _form(get_args(hint)[0] if get_origin(hint) is Annotated else hint)
            required = mark == "Required" or (mark != "NotRequired" and name in kind.__required_keys__)
            fields[name] = Field(self.shape(hint, namespace), required)
        return Record(fields)

    def _constructor(self, kind: type) -> Shape:
        hints = names.annotations_of(kind)
        fields = {}
        for each in names.parameters(kind):
            if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
                hint, namespace = hints.get(each.name, (each.annotation, _home(kind)))
                fields[each.name] = self.field(hint, each.default, namespace)
        return Record(fields, build=lambda keywords: kind(**keywords))

    def _named(self, key: object, name: str, read: Callable[[], Shape]) -> Shape:
        """The shape that `read` gives, or a reference to it if it contains itself."""
        if key in self._open and key not in self._recursive:
            name = re.sub(r"\W", "_", name)
            taken = name in self._recursive.values() or name in self.definitions
            self._recursive[key] = f"{name}{len(self._recursive)}" if taken else name
        if key not in self._recursive:
            self._open.add(key)
            shape = read()
            self._open.remove(key)
            if key not in self._recursive:
                return shape
            reference = Reference(self._recursive[key])
            # `A = A | int` describes no value.
            endless = reference in (shape.options if isinstance(shape, Union) else [replace(shape, description="")])
            self.definitions[reference.name] = ANY if endless else shape
        return Reference(self._recursive[key])


def _evaluated(hint: Any, namespace: Namespace) -> Any:
    if isinstance(hint, ForwardRef):
        module = hint.__forward_module__
        return names.evaluate(hint.__forward_arg__, names.module_of(module) if module else namespace)
    return names.evaluate(hint, namespace) if isinstance(hint, str) else hint


def _home(definition: Any) -> Namespace:
    return names.module_of(definition.__module__)


def _form(hint: Any) -> str:
    """Gives "Required" for `Required[int]`, whether that is from `typing` or from `typing_extensions`."""
    return repr(get_origin(hint)).rpartition(".")[2]
