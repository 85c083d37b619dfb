"""What makes the prompt a Python prompt: when Enter runs, indentation and completion."""

from __future__ import annotations

import ast
import codeop
import warnings
from collections.abc import AsyncGenerator, Iterable

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from repld_kernel.client import Client
from repld_kernel.errors import RepldError
from repld_kernel.protocol.completion import Complete

INDENT = "    "
_BLOCK_ENDERS = ("return", "pass", "break", "continue", "raise")
_COMPLETION_SECONDS = 2.0


def is_finished(code: str) -> bool:
    """Whether Enter at its end should run `code`. An indented block takes an empty line to finish."""
    compiler = codeop.CommandCompiler()
    compiler.compiler.flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    last_line = code.rpartition("\n")[2]
    try:
        with warnings.catch_warnings(action="ignore"):
            if compiler(code if last_line.strip() else code.rstrip(" "), symbol="exec") is None:
                return False
            statements = ast.parse(code).body
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
        return True  # the kernel will explain, and its Python may be newer than this one
    in_block = bool(statements) and any(hasattr(statements[-1], part) for part in ("body", "cases"))
    return not (in_block and last_line.strip() and last_line[0].isspace())


def indent_after(line: str) -> str:
    indent = line[: len(line) - len(line.lstrip())]
    if line.rstrip().endswith((":", "(", "[", "{")):
        return indent + INDENT
    return indent.removesuffix(INDENT) if line.strip().partition(" ")[0] in _BLOCK_ENDERS else indent


class KernelCompleter(Completer):
    def __init__(self, client: Client) -> None:
        self._client = client

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        return ()  # a buffer calls only `get_completions_async`

    async def get_completions_async(
        self, document: Document, complete_event: CompleteEvent
    ) -> AsyncGenerator[Completion, None]:
        request = Complete(line=document.current_line_before_cursor)
        try:
            found = await self._client.request(request, wait=_COMPLETION_SECONDS, patience=0)
        except RepldError:  # no kernel, a busy one, or a `__dir__` that raised: there is nothing to offer
            return
        for match in found["matches"]:
            if match.isprintable():
                yield Completion(match, -len(found["prefix"]))
