"""Finds how a handler reads its dict of arguments, and which names are free to become parameters."""

from __future__ import annotations

from typing import NamedTuple

import libcst as cst
from libcst.metadata import Assignment

from repld_gist.concrete.nodes import assigned_to, descendants, last_name, text_of
from repld_gist.concrete.tree import Tree
from repld_gist.lint.migration import Unsafe

_SEES_LOCALS = {"locals", "vars", "dir", "eval", "exec", "_getframe", "currentframe"}
# Evaluating these has no effect, so a fallback made of them may be evaluated only when it is needed.
_INERT = (cst.Name, cst.BaseNumber, cst.SimpleString, cst.Ellipsis, cst.List, cst.Tuple, cst.Dict, cst.UnaryOperation)
_Field = cst.FormattedStringExpression | cst.TemplatedStringExpression


class Read(NamedTuple):
    """`args[key]`, which is strict, or `args.get(key, fallback)`."""

    node: cst.BaseExpression
    key: str
    strict: bool
    fallback: cst.BaseExpression | None = None


class Reads:
    """Raises `Unsafe` unless each use of the handler's parameter is a plain read of one key."""

    def __init__(self, tree: Tree, handler: cst.FunctionDef) -> None:
        self._tree = tree
        self._handler = handler
        self._nodes = list(descendants(handler.body))
        [parameter] = [*handler.params.posonly_params, *handler.params.params]
        self.name = parameter.name.value
        self.all = [self._as_read(use) for use in self._uses(self.name) if use is not parameter]
        if _SEES_LOCALS.intersection(map(last_name, self._nodes)):
            raise Unsafe("it looks at its own local variables")
        for read in self.all:  # f"{args['a']=}" prints its own source
            if any(isinstance(each, _Field) and each.equal for each, _ in tree.lineage(read.node)):
                raise Unsafe(f"it prints the name `{self.name}`")

    def check_name_is_free(self, key: str) -> None:
        """The name must be unused, or first appear in `key = …`, a statement that holds all of the key's reads."""
        uses = set(self._uses(key))
        lines = self._handler.body.body
        statements = [
            each for line in lines for each in (line.body if type(line) is cst.SimpleStatementLine else [line])
        ]
        first = next((each for each in statements if uses.intersection(descendants(each))), None)
        if first is None:
            return
        if value := assigned_to(first, key):
            inside = set(descendants(value))
            in_one_scope = {self._tree.scopes.get(each) for each in inside} <= {self._tree.scopes[first], None}
            if in_one_scope and not uses & inside and all(read.node in inside for read in self.all if read.key == key):
                return
        raise Unsafe(f"it already uses the name `{key}`")

    def _uses(self, name: str) -> list[cst.CSTNode]:
        """What reads, binds or declares a variable of this name, in the handler or in a scope inside it."""
        scopes = [scope for scope in {self._tree.scopes.get(each) for each in self._nodes} if scope]
        found: set[cst.CSTNode] = {each.node for scope in scopes for each in scope.accesses[name]}
        found |= {each.node for scope in scopes for each in scope.assignments[name] if isinstance(each, Assignment)}
        declared = [each for each in self._nodes if isinstance(each, cst.NameItem) and each.name.value == name]
        return [*found, *declared]

    def _as_read(self, use: cst.CSTNode) -> Read:
        outer = self._tree.parent(use)
        match outer, outer and self._tree.parent(outer):
            case cst.Subscript(slice=[cst.SubscriptElement(cst.Index(index, None), comma)]) as node, _:
                is_plain = not isinstance(comma, cst.Comma) and self._tree.is_loaded(node)
                if is_plain and (key := text_of(index)) is not None:
                    return Read(node, key, strict=True)
            case cst.Attribute(attr=cst.Name("get")), cst.Call(func, [first, *rest]) as call if func is outer:
                fallbacks = [each.value for each in rest]
                is_plain = len(rest) <= 1 and not any(each.keyword or each.star for each in call.args)
                parts = [each for each in descendants(*fallbacks) if isinstance(each, cst.BaseExpression)]
                if is_plain and all(isinstance(each, _INERT) for each in parts) and (key := text_of(first.value)):
                    return Read(call, key, False, *fallbacks)
        raise Unsafe(f'it uses `{self.name}` other than as `{self.name}["key"]` or `{self.name}.get("key")`')
