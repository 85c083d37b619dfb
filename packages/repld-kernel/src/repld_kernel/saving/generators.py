"""The state of the random generators that libraries keep for themselves, which a restart carries over.

Nothing tells a seeded generator from another, so each one that is loaded comes along. A checkpoint has none: every
kernel that restored it would draw the same numbers.
"""

from __future__ import annotations

import importlib
import pickle
import sys
from contextlib import suppress

_ACCESSORS = {
    "random": ("getstate", "setstate"),
    "numpy.random": ("get_state", "set_state"),
    "torch.random": ("get_rng_state", "set_rng_state"),
}


def states() -> dict[str, str]:
    """By module, each as a pickle in hexadecimal."""
    found = {}
    for module, (getter, _) in _ACCESSORS.items():
        with suppress(Exception):  # it is not loaded, or is the project's own module of that name
            found[module] = pickle.dumps(getattr(sys.modules[module], getter)()).hex()
    return found


def resume(saved: dict[str, str]) -> list[str]:
    """Returns what could not be resumed."""
    lost = []
    for module, state in saved.items():
        try:
            getattr(importlib.import_module(module), _ACCESSORS[module][1])(pickle.loads(bytes.fromhex(state)))
        except Exception:
            lost.append(f"the state of {module}")
    return lost
