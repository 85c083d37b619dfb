"""Adjusts a few libraries for a kernel with no screen, at the moment that the user imports them."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import Any

from repld_kernel.adapters import displays, green_threads
from repld_kernel.adapters.plots import adapt_pyplot
from repld_kernel.adapters.prompts import adapt_getpass
from repld_kernel.adapters.servers import adapt_uvicorn
from repld_kernel.handle import Kernel
from repld_kernel.importing.patching import after_import
from repld_kernel.internals.figures import PLOTLY_RENDERERS


def install(kernel: Kernel) -> None:
    os.environ.setdefault("MPLBACKEND", "agg")
    hooks: dict[str, Callable[[Any], None]] = {
        "matplotlib.pyplot": functools.partial(adapt_pyplot, kernel),
        "uvicorn.server": functools.partial(adapt_uvicorn, kernel),
        "getpass": functools.partial(adapt_getpass, kernel),
        "IPython.core.display_functions": functools.partial(displays.adapt_ipython, kernel),
        PLOTLY_RENDERERS: functools.partial(displays.adapt_plotly, kernel),
        "altair": functools.partial(displays.adapt_altair, kernel),
        "pandas": displays.widen_pandas,
        "polars": displays.widen_polars,
        "gevent.monkey": green_threads.adapt_gevent,
        "eventlet.patcher": green_threads.adapt_eventlet,
    }
    after_import(hooks)
