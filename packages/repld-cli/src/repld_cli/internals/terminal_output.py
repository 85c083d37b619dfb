"""prompt-toolkit's cursor position requests."""

from prompt_toolkit.output import Output, create_output


def output_without_cursor_requests() -> Output:
    """Told where the cursor is, prompt-toolkit would claim the rest of the screen for the prompt."""
    output = create_output()
    output.enable_cpr = False  # type: ignore[attr-defined]
    return output
