"""The pane's keys, on top of prompt-toolkit's Emacs ones."""

from __future__ import annotations

from collections.abc import Callable, Coroutine
from typing import Any

from prompt_toolkit.filters import Condition, has_focus
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from repld_cli.pane.cells import OwnCells
from repld_cli.pane.commands import Commands, is_command
from repld_cli.pane.editing import INDENT, indent_after, is_finished
from repld_cli.pane.questions import Questions
from repld_cli.pane.screen import Screen

_FAREWELLS = ("exit", "quit", "exit()", "quit()")


def key_bindings(
    screen: Screen,
    questions: Questions,
    cells: OwnCells,
    commands: Commands,
    spawn: Callable[[Coroutine[Any, Any, None]], None],
    send_answer: Callable[[str], None],
) -> KeyBindings:
    keys = KeyBindings()
    code = screen.code
    coding, answering = has_focus(code), has_focus(screen.answer)
    in_indent = Condition(lambda: not code.document.current_line_before_cursor.strip())

    def take_code() -> str:
        text = code.text
        code.reset(append_to_history=True)
        return text.rstrip()

    @keys.add("enter", filter=coding)
    def run_or_continue(event: KeyPressEvent) -> None:
        if code.complete_state and code.complete_state.current_completion:
            code.complete_state = None
        elif code.text.strip() in _FAREWELLS:
            event.app.exit()
        elif not code.text.strip():
            code.reset()
        elif is_command(code.text):
            spawn(commands.run(take_code()))
        elif "\n" in code.document.text_after_cursor or not is_finished(code.text):
            code.insert_text("\n" + indent_after(code.document.current_line_before_cursor))
        else:
            spawn(cells.run_in_turn(take_code()))

    @keys.add("escape", "enter", filter=coding)
    def run_now(event: KeyPressEvent) -> None:
        if code.text.strip():
            spawn((commands.run if is_command(code.text) else cells.run_now)(take_code()))

    @keys.add("c-o", filter=coding)
    def new_line(event: KeyPressEvent) -> None:
        code.insert_text("\n" + indent_after(code.document.current_line_before_cursor))

    @keys.add("tab", filter=coding)
    def indent_or_complete(event: KeyPressEvent) -> None:
        if in_indent():
            code.insert_text(INDENT)
        elif code.complete_state:
            code.complete_next()
        else:
            code.start_completion(insert_common_part=True)

    @keys.add("backspace", filter=coding & in_indent)
    def dedent(event: KeyPressEvent) -> None:
        code.delete_before_cursor(len(INDENT) if code.document.text_before_cursor.endswith(INDENT) else 1)

    @keys.add("enter", filter=answering)
    def answer(event: KeyPressEvent) -> None:
        if questions.current:
            send_answer(screen.answer.text)
            screen.answer.reset()
        screen.refresh()

    @keys.add("c-g", filter=coding | answering)
    def switch(event: KeyPressEvent) -> None:
        questions.switch()
        screen.refresh()

    @keys.add("c-c", filter=coding | answering)
    @keys.add("<sigint>")
    def cancel(event: KeyPressEvent) -> None:
        if screen.answer.text:
            screen.answer.reset()
        elif questions.current and not (questions.current.is_own and cells.running):
            questions.put_all_aside()
        elif cells.running and not (cells.frame and code.text):
            spawn(cells.cancel_latest())
        else:
            code.reset()
        screen.refresh()

    @keys.add("c-d", filter=(coding | answering) & Condition(lambda: not code.text and not screen.answer.text))
    def leave(event: KeyPressEvent) -> None:
        event.app.exit()

    return keys
