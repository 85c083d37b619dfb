"""Draws the figures of libraries that have no picture of their own to give. It imports none that the user has not."""

from __future__ import annotations

import importlib
import importlib.util
import io
import json
import sys
from typing import Any

from repld_kernel.forms.bundle import HTML, PLAIN, PNG, Attempt, Bundle, bundle_of, encoded

_PLOTLY = "application/vnd.plotly.v1+json"


def figure_bundle(value: Any, attempt: Attempt) -> Bundle | None:
    """None if `value` is no figure."""
    if figure := _matplotlib_figure(value):
        return _picture(attempt("savefig", lambda: _draw_matplotlib(figure)))
    if _is_a(value, "PIL.Image", "Image"):
        # Pillow gives no PNG for a mode that the format cannot hold, such as CMYK.
        return _picture(attempt("_repr_png_", lambda: value._repr_png_() or value.convert("RGBA")._repr_png_()))
    if _is_a(value, "plotly.basedatatypes", "BaseFigure"):
        return _plotly(value, attempt)
    if _is_a(value, "altair", "TopLevelMixin"):
        return _altair(value, attempt)
    return None


def draw_svg(svg: str, attempt: Attempt) -> Bundle:
    """Empty if nothing that draws SVG is installed."""
    if importlib.util.find_spec("vl_convert"):
        return _picture(attempt("vl_convert", lambda: importlib.import_module("vl_convert").svg_to_png(svg)))
    return {}


def _is_a(value: object, module: str, name: str) -> bool:
    return issubclass(type(value), getattr(sys.modules.get(module), name, ()))


def _picture(png: bytes | None) -> Bundle:
    return {PNG: encoded(png)} if png else {}


def _plotly(figure: Any, attempt: Attempt) -> Bundle:
    def interactive() -> Bundle:
        page = figure.to_html(include_plotlyjs="cdn", full_html=False, default_height=figure.layout.height or 450)
        return {_PLOTLY: json.loads(figure.to_json()), HTML: page}

    bundle: Bundle = attempt("to_html", interactive) or {}
    what = " ".join(["Plotly figure:", ", ".join(dict.fromkeys(trace.type for trace in figure.data)) or "empty"])
    if not importlib.util.find_spec("kaleido"):
        return bundle | {PLAIN: f"[{what}. Install kaleido to see it as a picture.]"}
    return bundle | {PLAIN: f"[{what}]"} | _picture(attempt("kaleido", lambda: figure.to_image(format="png")))


def _altair(chart: Any, attempt: Attempt) -> Bundle:
    def draw() -> bytes:
        chart.save(buffer := io.BytesIO(), format="png")
        return buffer.getvalue()

    bundle = bundle_of(chart, attempt)
    if not importlib.util.find_spec("vl_convert"):
        return bundle | {PLAIN: "[Altair chart. Install vl-convert-python to see it as a picture.]"}
    return {PLAIN: "[Altair chart]"} | (bundle if PNG in bundle else bundle | _picture(attempt("vl_convert", draw)))


def _matplotlib_figure(value: Any, depth: int = 2) -> Any:
    """The figure that `value` is or is drawn on. `plt.plot` and `plt.hist` give their parts in lists."""
    if "matplotlib.artist" not in sys.modules:
        return None
    if _is_a(value, "matplotlib.artist", "Artist"):
        return value.figure and value.figure.figure
    if type(value).__name__ == "ndarray" and value.dtype == object and value.size:  # a grid of axes
        return _matplotlib_figure(value.flat[0], 0)
    if depth and issubclass(type(value), list | tuple) and value:
        return _matplotlib_figure(value[-1], depth - 1)
    return None


def _draw_matplotlib(figure: Any) -> bytes:
    figure.savefig(buffer := io.BytesIO(), format="png", bbox_inches="tight")
    # Once shown it leaves pyplot, or the next plot would draw over it and `show` would repeat it.
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close(figure)
    return buffer.getvalue()
