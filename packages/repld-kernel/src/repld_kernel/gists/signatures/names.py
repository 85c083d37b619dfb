"""Gets at annotations, and evaluates those that are text, so that one unknown name spoils no other."""

from __future__ import annotations

import ast
import builtins
import importlib.util
import inspect
import pkgutil
import sys
import typing
from collections.abc import Callable
from typing import Any

from repld_gist.source import Source
from repld_gist.tools import Scope
from repld_kernel.errors import RepldError

_UNION = "<union>"

Namespace = dict[str, Any]

if sys.version_info >= (3, 14):
    import annotationlib

    # Annotations are evaluated when they are asked for, and this format lets a name be missing.
    _FORMAT = annotationlib.Format.FORWARDREF

    def parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
        return list(inspect.signature(function, annotation_format=_FORMAT).parameters.values())

    def _own_annotations(kind: type) -> dict[str, Any]:
        return annotationlib.get_annotations(kind, format=_FORMAT)

else:

    def parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
        return list(inspect.signature(function).parameters.values())

    _own_annotations = inspect.get_annotations


def annotations_of(kind: type) -> dict[str, tuple[Any, Namespace]]:
    """A class's annotations and those that it inherits, each with the globals of the module that wrote it."""
    return {
        name: (hint, module_of(owner.__module__))
        for owner in reversed(kind.__mro__)
        for name, hint in _own_annotations(owner).items()
    }


def module_of(name: str) -> Namespace:
    return getattr(sys.modules.get(name), "__dict__", {})


def evaluate(text: str, namespace: Namespace) -> Any:
    """What `text` stands for. A part that cannot be known is a type that takes any JSON."""
    try:
        tree = ast.parse(f"({text}\n)", mode="eval")
    except SyntaxError:
        return Any
    try:
        code = compile(ast.fix_missing_locations(_Unions().visit(tree)), "<annotation>", "eval")
        return eval(code, namespace, _Missing(namespace))
    except Exception as error:
        # A call such as `Field(le=TOP)` holds a check, which must not be dropped unsaid.
        if any(isinstance(node, ast.Call) for node in ast.walk(tree)):
            raise RepldError(f"`{text[:200]}` raises {error!r}.") from None
        return Any


class _Unions(ast.NodeTransformer):
    """Type checkers take `"A" | None`, which Python evaluates only as `Union["A", None]`."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        if not isinstance(node.op, ast.BitOr):
            return node
        options = ast.Tuple([self.visit(node.left), self.visit(node.right)], ast.Load())
        return ast.Subscript(ast.Name(_UNION, ast.Load()), options, ast.Load())


class _UnknownType(type):
    """Whatever is made of an unknown name is unknown too, as in `pandas.Series[int]`."""

    def __getitem__(cls, arguments: object) -> _UnknownType:
        return cls

    def __getattr__(cls, name: str) -> _UnknownType:
        if name.startswith("_"):
            raise AttributeError(name)
        return cls


class _Missing(dict[str, Any]):
    """Supplies the names that a module imports only under `TYPE_CHECKING`."""

    def __init__(self, namespace: Namespace) -> None:
        super().__init__({_UNION: typing.Union})
        self._namespace = namespace

    def __missing__(self, name: str) -> Any:
        if name in self._namespace or hasattr(builtins, name):
            raise KeyError(name)  # so `eval` looks there
        try:
            dotted = Scope(Source.read(self._namespace["__file__"])).imports[name]
            return pkgutil.resolve_name(importlib.util.resolve_name(dotted, self._namespace.get("__package__")))
        except Exception:  # it is imported nowhere, or its import fails
            return getattr(typing, name) if name in typing.__all__ else _UnknownType(name, (), {})
