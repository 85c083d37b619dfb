"""Sends what libraries would show in a notebook or a browser window to the running task's output."""

from __future__ import annotations

import functools
import os
import sys
from typing import Any

from repld_kernel.forms.bundle import Raw
from repld_kernel.handle import Kernel

_COLUMNS = 40


def adapt_ipython(kernel: Kernel, functions: Any) -> None:
    """`functions` is IPython.core.display_functions, from which the rest of IPython has yet to import."""
    display, publish, clear = functions.display, functions.publish_display_data, functions.clear_output

    def is_ours() -> bool:
        """Not if the user's code has started an IPython shell of its own."""
        shell = getattr(sys.modules.get("IPython.core.interactiveshell"), "InteractiveShell", None)
        return not kernel.forked and not (shell and shell.initialized())

    @functools.wraps(display)
    def show(*values: Any, raw: bool = False, display_id: Any = None, **options: Any) -> Any:
        if not is_ours():
            return display(*values, raw=raw, display_id=display_id, **options)
        for value in values:
            kernel.display.show(Raw(value) if raw else value)
        return functions.DisplayHandle(None if display_id is True else display_id) if display_id else None

    @functools.wraps(publish)
    def show_bundle(data: Any, *args: Any, **options: Any) -> None:
        if is_ours():
            kernel.display.show(Raw(data))
        else:
            publish(data, *args, **options)

    @functools.wraps(clear)
    def keep_output(wait: bool = False) -> None:
        if not is_ours():
            clear(wait)

    functions.display, functions.publish_display_data, functions.clear_output = show, show_bundle, keep_output


def adapt_plotly(kernel: Kernel, plotly_io: Any) -> None:
    render = plotly_io.show

    @functools.wraps(render)
    def show(fig: Any, renderer: str | None = None, *args: Any, **options: Any) -> None:
        if renderer == "browser" or kernel.forked:
            render(fig, renderer, *args, **options)
        else:
            figure = sys.modules["plotly"].graph_objects.Figure(fig) if isinstance(fig, dict) else fig
            kernel.display.show(figure)

    plotly_io.show = show


def adapt_altair(kernel: Kernel, altair: Any) -> None:
    if hasattr(altair, "TopLevelMixin"):
        altair.TopLevelMixin.show = lambda chart: kernel.display.show(chart)


def widen_pandas(pandas: Any) -> None:
    """With no terminal to measure, pandas would hide all but a few columns."""
    if hasattr(pandas, "set_option"):
        pandas.set_option("display.max_columns", _COLUMNS, "display.expand_frame_repr", False)


def widen_polars(polars: Any) -> None:
    """So would polars, which would also break long names. It keeps its settings in the environment."""
    os.environ.setdefault("POLARS_FMT_MAX_COLS", str(_COLUMNS))
    os.environ.setdefault("POLARS_TABLE_WIDTH", "-1")
