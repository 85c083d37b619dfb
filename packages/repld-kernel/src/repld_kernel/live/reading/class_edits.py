"""Compares two versions of a class member by member, so that the unchanged ones keep their values."""

from __future__ import annotations

import abc
import ast
import copy
from collections.abc import Callable
from typing import Any, NamedTuple

from repld_kernel.live.reading.statements import shape
from repld_kernel.live.reading.uses import Uses

_DESCRIPTORS = {"property", "setter", "getter", "deleter", "staticmethod", "classmethod", "cached_property"}
_DESCRIPTORS |= {"abstractmethod", "cache", "lru_cache", "override", "overload"}


class ClassEdit(NamedTuple):
    body: list[ast.stmt]
    """What has to run."""
    changed: set[str]
    kept: dict[str, Any]
    dropped: set[str]
    """What the last version made, and is not kept."""
    members_only: bool
    """No metaclass, base class or decorator would take notice of the edit, so setting the members is enough."""


class _Member(NamedTuple):
    node: ast.stmt
    uses: Uses
    shape: object
    binds: set[str]
    """As the class has them, with private names mangled."""


def is_plain(owner: type) -> bool:
    """Its metaclass adds nothing, so its namespace can be filled in directly."""
    return type(owner) in (type, abc.ABCMeta) and not (issubclass(owner, tuple) and "_fields" in vars(owner))


def compare_classes(
    before: ast.ClassDef, after: ast.ClassDef, live: type, is_affected: Callable[[Uses], bool]
) -> ClassEdit:
    olds, members = _members(before), _members(after)
    old_shapes, shapes = {each.shape for each in olds}, {each.shape for each in members}
    changed = [each for each in members if each.shape not in old_shapes or is_affected(each.uses)]
    changed += [each for each in olds if each.shape not in shapes]
    names = {name for each in changed for name in each.binds}
    for each in members:  # such as a property's setter, or a constant that is computed from another
        if each.binds & names or any(reference.chain[0] in names for reference in each.uses.references):
            changed.append(each)
            names |= each.binds

    hooks = (each for each in live.__mro__[1:-1] if each.__module__ != "typing")
    watched = (
        not is_plain(live) or bool(after.decorator_list) or any("__init_subclass__" in vars(each) for each in hooks)
    )
    header = copy.copy(after)
    header.body = []
    members_only = (
        _header(before, is_plain(live)) == _header(after, is_plain(live))
        and not is_affected(Uses([header]))
        and names.isdisjoint(("__slots__", "__eq__", "__hash__"))
        and all(_is_method(each.node) or (not watched and each.binds) for each in changed)
    )

    kept: dict[str, Any] = {}
    body = []
    for each in members:
        node = each.node
        is_field = watched and isinstance(node, ast.AnnAssign) and "ClassVar" not in ast.unparse(node.annotation)
        can_stay = is_plain(live) and not is_field and bool(each.binds) and each.binds <= vars(live).keys()
        if each.binds & names or not (members_only or can_stay):
            body.append(node)
            continue
        kept |= {name: vars(live)[name] for name in each.binds if name in vars(live)}
        if isinstance(node, ast.AnnAssign) and not members_only:
            body.append(ast.copy_location(ast.AnnAssign(node.target, node.annotation, None, node.simple), node))
    dropped = {name for each in olds for name in each.binds if name in names or not members_only}
    return ClassEdit(body, names, kept, dropped - kept.keys(), members_only)


def _members(owner: ast.ClassDef) -> list[_Member]:
    found = []
    for node in owner.body:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            if node is owner.body[0] and isinstance(node.value.value, str):
                assignment = ast.copy_location(ast.Assign([ast.Name("__doc__", ast.Store())], node.value), node)
                found.append(_Member(ast.fix_missing_locations(assignment), Uses([]), shape(node), {"__doc__"}))
        elif not isinstance(node, ast.Pass):
            uses = Uses([node])
            prefix = "_" + owner.name.lstrip("_")
            binds = {
                prefix + name if name.startswith("__") and not name.endswith("__") else name for name in uses.binds
            }
            found.append(_Member(node, uses, shape(node), binds))
    return found


def _header(node: ast.ClassDef, plain: bool) -> object:
    """With the order of its annotations and assignments, which a dataclass or an Enum goes by."""
    annotated = [[each.target, each.annotation] for each in node.body if isinstance(each, ast.AnnAssign)]
    assigned = [each.targets for each in node.body if isinstance(each, ast.Assign) and not plain]
    return shape(
        [node.bases, node.keywords, node.decorator_list, getattr(node, "type_params", []), annotated, assigned]
    )


def _is_method(node: ast.stmt) -> bool:
    """An ordinary one, to which no framework gives a meaning."""
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        return False
    decorators = {ast.unparse(getattr(each, "func", each)).rpartition(".")[2] for each in node.decorator_list}
    special = node.name.startswith(("__", "model_")) and node.name not in ("__str__", "__len__", "__call__")
    return decorators <= _DESCRIPTORS and not special
