"""Finds the secrets that are written into Python code, and their copies, so that no file of ours keeps them."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from repld_kernel import known_secrets, masking

_CALLS_WITH_NAME_AND_VALUE = ("getenv", "putenv", "setdefault", "add_header", "fill", "type_text")
_LONGEST_WORD = 11


class Secret(NamedTuple):
    """A string literal, split around its secret."""

    label: str
    before: str
    value: str
    after: str


def remember(secrets: Iterable[str]) -> None:
    """From now on they are known anywhere, with no label. One that may be an ordinary word is known only in quotes."""
    lines = {line.strip() for secret in secrets for line in secret.splitlines()} - {""}
    words = {line for line in lines if len(line) <= _LONGEST_WORD and (line.isalpha() or line.isdigit())}
    known_secrets.remember(*(lines - words), *(quote + word + quote for word in words for quote in "'\""))


def remember_environment(env_file_variables: Mapping[str, str]) -> None:
    variables = [*env_file_variables.items(), *os.environ.items()]
    remember(value for name, value in variables if masking.holds_secret(value, name))


def hide(text: str) -> str:
    """Any text, without the secrets that are known, and without what looks like one."""
    return masking.mask_text(known_secrets.mask(text))


def secret_literals(nodes: Iterable[ast.AST]) -> dict[ast.Constant, Secret]:
    """Each is judged by its shape and by the name that it is given. A node has to come before its children."""
    labels: dict[ast.AST, str] = {}
    found = {}
    for node in nodes:
        if not isinstance(node, ast.Constant):
            labels.update(_labelled_children(node, labels.get(node, "")))
        elif isinstance(node.value, str | bytes):
            text = node.value if isinstance(node.value, str) else node.value.decode("latin-1")
            if secret := _secret_in(text, labels.get(node, "")):
                found[node] = secret
    return found


def _secret_in(text: str, label: str) -> Secret | None:
    if f"'{text}'" in known_secrets.values():
        return Secret(label, "", text, "")
    masked = masking.mask(known_secrets.mask(text).replace(known_secrets.MASK, masking.MASK), label)
    if masked == text:
        return None
    before, after = masked.partition(masking.MASK)[0], masked.rpartition(masking.MASK)[2]
    if masking.MASK in text or not (text.startswith(before) and text.endswith(after)):
        before = after = ""
    return Secret(label, before, text[len(before) : len(text) - len(after)], after)


def _labelled_children(node: ast.AST, own_label: str) -> Iterator[tuple[ast.AST, str]]:
    match node:
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)):
            yield from zip(values, map(_name_of, targets), strict=False)
        case ast.Assign(targets=[target, *_], value=value) | ast.AnnAssign(target=target, value=ast.expr() as value):
            yield value, _name_of(target)
        case ast.keyword(arg=str(name), value=value):
            yield value, name
        case ast.Dict(keys=keys, values=values):
            yield from zip(values, map(_name_of, keys), strict=True)
        case ast.arguments(args=parameters, defaults=values):
            yield from zip(reversed(values), (each.arg for each in reversed(parameters)), strict=False)
        case ast.Call(func=function, args=[key, value]) if _name_of(function) in _CALLS_WITH_NAME_AND_VALUE:
            yield value, _name_of(key)
        case ast.List(elts=values) | ast.Tuple(elts=values) | ast.Set(elts=values) if own_label:
            yield from ((value, own_label) for value in values)


def _name_of(node: ast.expr | None) -> str:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.Constant(value=str(name)):
            return name
        case ast.Subscript(slice=ast.Constant() as key):
            return _name_of(key)
    return ""
