"""The few lines at the bottom that are redrawn. All else is printed once, into the terminal's own scrollback."""

from __future__ import annotations

import time
from collections.abc import Callable

from prompt_toolkit.application import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition, has_completions, is_done
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindingsBase
from prompt_toolkit.layout import (
    AnyContainer,
    BufferControl,
    ConditionalContainer,
    FormattedTextControl,
    HSplit,
    Layout,
    Window,
)
from prompt_toolkit.layout.menus import MultiColumnCompletionsMenu
from prompt_toolkit.layout.processors import ConditionalProcessor, PasswordProcessor
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.styles import Style
from prompt_toolkit.widgets import SearchToolbar

from repld_cli.internals.terminal_output import output_without_cursor_requests
from repld_cli.pane.questions import Question, Questions
from repld_cli.terminal import duration
from repld_kernel.records.preview import one_line
from repld_kernel.wording import counted

_OPEN_LINES = 3
_STYLE = {
    "prompt": "bold ansigreen",
    "question": "bold ansiyellow",
    "quiet": "dim",
    "completion-menu": "bg:default fg:default",
    "completion-menu.completion.current": "bg:default fg:default reverse",
    "scrollbar": "bg:default fg:default",
}


class Screen:
    """Code and answers have a buffer each, so text typed as one is never sent as the other."""

    def __init__(
        self,
        code: Buffer,
        questions: Questions,
        lexer: Lexer,
        *,
        open_lines: Callable[[], list[str]],
        status: Callable[[], tuple[str, str]],
        prompt: Callable[[], str],
    ) -> None:
        self.code = code
        self.answer = Buffer(multiline=False)
        self.asking = Condition(lambda: questions.current is not None)
        self._questions = questions
        self._open_lines = open_lines
        self._status = status
        self._asked: Question | None = None
        self._unprinted: list[str] = []
        search = SearchToolbar()
        code_control = BufferControl(code, lexer=lexer, search_buffer_control=search.control, preview_search=True)
        self._code_window = _input_window(code_control, "class:prompt", prompt, "... ")
        # Go by the question that the text was typed for, which may have just been withdrawn.
        hidden = ConditionalProcessor(PasswordProcessor(), Condition(lambda: bool(self._asked and self._asked.secret)))
        self._answer_window = _input_window(
            BufferControl(self.answer, [hidden]), "class:question", lambda: "answer> ", ""
        )
        rows: list[AnyContainer] = [
            ConditionalContainer(_text_window(self._unfinished_output), Condition(lambda: bool(open_lines()))),
            _text_window(self._rule),
            ConditionalContainer(HSplit([_text_window(self._question, wraps=True), self._answer_window]), self.asking),
            ConditionalContainer(self._code_window, ~self.asking),
            search,
            ConditionalContainer(
                HSplit([MultiColumnCompletionsMenu(show_meta=False)], height=self._menu_height),
                has_completions & ~is_done,
            ),
        ]
        self.app: Application[None] = Application(
            Layout(HSplit(rows), self._code_window),
            style=Style.from_dict(_STYLE),
            output=output_without_cursor_requests(),
            erase_when_done=True,
            before_render=lambda _: self._print_above(),
        )
        self.app.key_processor.before_key_press += lambda _: questions.note_key()

    def bind(self, keys: KeyBindingsBase) -> None:
        self.app.key_bindings = keys

    def write(self, text: str) -> None:
        """Print whole lines above the prompt."""
        self._unprinted.append(text)
        self.app.invalidate()

    def refresh(self) -> None:
        """Give the keyboard to the question that is being asked, or to the code."""
        code_is_empty = not self.code.text and not self.app.layout.is_searching
        self._questions.ask_if_free(code_is_empty=code_is_empty, answer_is_empty=not self.answer.text)
        if self._asked is not self._questions.current:
            self._asked = self._questions.current
            self.answer.reset()
            self.app.layout.focus(self._answer_window if self._asked else self._code_window)
        self.app.invalidate()

    def _print_above(self) -> None:
        # Not through `run_in_terminal`, which leaves raw mode, so that keys would echo and Ctrl-C would kill.
        if self._unprinted:
            self.app.renderer.erase()
            self.app.output.write_raw("".join(self._unprinted))
            self._unprinted.clear()

    def _menu_height(self) -> int:
        found = self.code.complete_state.completions if self.code.complete_state else []
        columns = self._width() // (max((len(each.text) for each in found), default=0) + 3)
        return min(-(-len(found) // max(columns, 1)), 8)

    def _width(self) -> int:
        return self.app.output.get_size().columns - 1

    def _unfinished_output(self) -> StyleAndTextTuples:
        lines = (line.expandtabs()[-self._width() :] for line in self._open_lines()[-_OPEN_LINES:])
        return [("", "\n".join(lines))]

    def _rule(self) -> StyleAndTextTuples:
        state, keys = self._status()
        others = sum(each is not self._questions.current for each in self._questions.waiting())
        if self._questions.current:
            alert, keys = "", f"Ctrl-G next of {others + 1}" if others else "Ctrl-G back to code"
        else:
            alert = f" {counted(others, 'question')}: Ctrl-G to answer" if others else ""
        room = self._width() - len(alert) - len(keys) - (10 if alert else 8)
        state = one_line(state, max(room - 2, 10))
        return [
            ("class:quiet", "──"),
            ("class:question", alert),
            ("class:quiet", f"{' ·' if alert else ''} {state} {'─' * max(room - len(state), 2)} {keys} ──"),
        ]

    def _question(self) -> StyleAndTextTuples:
        question = self._questions.current
        if question is None:
            return []
        if question.closed:
            return [("class:question", "This question has closed."), ("", "  Enter drops what you typed.")]
        left = "" if question.expires is None else f"  {duration(max(round(question.expires - time.time()), 1))} left"
        title, accepts = (one_line(text, 2 * self._width()) for text in (question.title, question.accepts))
        return [("class:question", title), ("", f"  [{accepts}]"), ("class:quiet", left)]


def _text_window(text: Callable[[], StyleAndTextTuples], *, wraps: bool = False) -> Window:
    return Window(FormattedTextControl(text), dont_extend_height=True, wrap_lines=wraps)


def _input_window(control: BufferControl, style: str, first: Callable[[], str], later: str) -> Window:
    def prefix(line: int, wraps: int) -> StyleAndTextTuples:
        return [(style, ("" if wraps else later if line else first()).rjust(len(first())))]

    return Window(control, dont_extend_height=True, wrap_lines=True, get_line_prefix=prefix)
