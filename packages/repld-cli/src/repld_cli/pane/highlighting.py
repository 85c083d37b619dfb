"""Colours Python alike in the transcript and at the prompt, with the terminal's own palette."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import ANSI, StyleAndTextTuples, to_formatted_text
from prompt_toolkit.lexers import Lexer
from rich.console import Console
from rich.syntax import Syntax

_HIGHLIGHTED_CHARS = 10_000


class Highlighter(Lexer):
    def __init__(self, *, colour: bool) -> None:
        self._colour = colour
        self._console = Console(color_system="standard", force_terminal=True, no_color=False)
        self._syntax = Syntax("", "python", theme="ansi_dark", background_color="default")
        self.highlight = lru_cache(maxsize=4)(self._highlight)

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        lines = self.highlight(document.text).split("\n")
        return lambda number: (
            to_formatted_text(ANSI(lines[number])) if lines[number] != document.lines[number] else [("", lines[number])]
        )

    def _highlight(self, code: str) -> str:
        """The same lines in colour. Code with tabs or control characters stays plain, since rich would alter them."""
        if not self._colour or len(code) > _HIGHLIGHTED_CHARS or not code.replace("\n", "").isprintable():
            return code
        with self._console.capture() as captured:
            self._console.print(self._syntax.highlight(code), end="", soft_wrap=True)
        return "\n".join(captured.get().split("\n")[: code.count("\n") + 1])
