"""Makes pyplot behave as in a notebook: the figures that a cell opens are shown when it ends, and closed."""

from __future__ import annotations

import functools
import weakref
from typing import Any

from repld_kernel.handle import Kernel
from repld_kernel.internals.figures import open_figures
from repld_kernel.tasks.task import Task, current_task

# A reply has room for no more, and drawing is slow.
_SHOWN_UNASKED = 8


def adapt_pyplot(kernel: Kernel, pyplot: Any) -> None:
    new_manager, close_figure, save_current = pyplot.new_figure_manager, pyplot.close, pyplot.savefig
    openers: weakref.WeakKeyDictionary[Any, Task | None] = weakref.WeakKeyDictionary()
    last_closed: Any = None

    @functools.wraps(new_manager)
    def new_figure_manager(*args: Any, **kwargs: Any) -> Any:
        manager = new_manager(*args, **kwargs)
        openers[manager.canvas.figure] = current_task.get()
        return manager

    @functools.wraps(pyplot.show)
    def show(*args: object, **kwargs: object) -> None:
        for figure in open_figures(pyplot):
            kernel.display.show(figure)

    @functools.wraps(close_figure)
    def close(fig: Any = None) -> None:
        nonlocal last_closed
        last_closed = fig if isinstance(fig, pyplot.Figure) else None
        close_figure(fig)

    @functools.wraps(save_current)
    def savefig(*args: Any, **kwargs: Any) -> Any:
        # Saving a plot after looking at it would otherwise write a blank page.
        just_shown = last_closed is not None and not pyplot.get_fignums()
        return (last_closed.savefig if just_shown else save_current)(*args, **kwargs)

    def finish_figures(task: Task, succeeded: bool) -> None:
        opened = [figure for figure in open_figures(pyplot) if openers.get(figure) is task]
        drawn = [figure for figure in opened if succeeded and figure.axes]
        for figure in drawn[:_SHOWN_UNASKED]:
            kernel.display.show(figure)
        if unshown := drawn[_SHOWN_UNASKED:]:
            kernel.display.note(f"[{len(unshown)} more figures were closed unshown. Use display(figure) or savefig.]")
        for figure in opened:
            close(figure)

    pyplot.new_figure_manager, pyplot.show, pyplot.close, pyplot.savefig = new_figure_manager, show, close, savefig
    pyplot.Figure.show = lambda figure, warn=True: kernel.display.show(figure)
    kernel.hooks.after_cell.append(finish_figures)
