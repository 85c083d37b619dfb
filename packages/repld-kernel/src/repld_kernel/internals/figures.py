"""Where plotting libraries keep their figures and their renderers."""

from __future__ import annotations

from typing import Any

# Tested with plotly itself in tests-integration/values/test_showing.py.
PLOTLY_RENDERERS = "plotly.io._renderers"


def open_figures(pyplot: Any) -> list[Any]:
    """Unlike `pyplot.figure(number)`, this leaves the current figure as it is."""
    return [manager.canvas.figure for manager in pyplot._pylab_helpers.Gcf.get_all_fig_managers()]
