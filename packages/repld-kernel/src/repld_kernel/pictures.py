"""Gets PNG or JPEG bytes out of a value, using only libraries that the user has already imported."""

from __future__ import annotations

import binascii
import io
import sys
from typing import Any, NamedTuple

_SIGNATURES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpg"}


class Picture(NamedTuple):
    data: bytes
    extension: str


def picture_of(value: Any) -> Picture | None:
    if figure := _figure_of(value):
        return _draw(figure)
    for method in ("_repr_png_", "_repr_jpeg_"):
        # Looked up on the class, since mocks and proxies claim to have every attribute.
        if hasattr(type(value), method) and (data := getattr(value, method)()):
            return _recognise(data[0] if isinstance(data, tuple) else data, method)
    image = sys.modules.get("PIL.Image")
    if image and isinstance(value, image.Image):  # a mode that PNG cannot hold
        return picture_of(value.convert("RGBA"))
    return None


def _recognise(data: bytes | str, method: str) -> Picture:
    content = binascii.a2b_base64(data) if isinstance(data, str) else bytes(data)
    for signature, extension in _SIGNATURES.items():
        if content.startswith(signature):
            return Picture(content, extension)
    raise ValueError(f"{method} returned neither a PNG nor a JPEG")


def _figure_of(value: Any, depth: int = 2) -> Any:
    """The matplotlib figure that `value` is or is drawn on. `plt.plot` and `plt.hist` give their parts in lists."""
    artists = sys.modules.get("matplotlib.artist")
    if artists is None:
        return None
    if isinstance(value, artists.Artist):
        return value.figure and value.figure.figure
    if type(value).__name__ == "ndarray" and value.dtype == object and value.size:  # a grid of axes
        return _figure_of(value.flat[0], 0)
    if depth and isinstance(value, list | tuple) and value:
        return _figure_of(value[-1], depth - 1)
    return None


def _draw(figure: Any) -> Picture:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", bbox_inches="tight")
    # Once shown it leaves pyplot, or the next plot would draw over it and `show` would repeat it.
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close(figure)
    return Picture(buffer.getvalue(), "png")
