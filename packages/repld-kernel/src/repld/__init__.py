"""What cells and gists use to reach the kernel that runs them."""

from repld._background import EveryHandle, defer, every, notify
from repld._browser import browser
from repld._debugging import resume, step
from repld._display import display, no_display
from repld._gates import ask, choose, confirm
from repld._help import help as help  # not in `__all__`, where `import *` would hide Python's own
from repld._portable import make_portable
from repld._state import checkpoint, history, restore, state

__all__ = [
    "EveryHandle",
    "ask",
    "browser",
    "checkpoint",
    "choose",
    "confirm",
    "defer",
    "display",
    "every",
    "history",
    "no_display",
    "notify",
    "restore",
    "resume",
    "state",
    "step",
]

# These are also in `__main__`.
BUILT_IN = ("ask", "browser", "choose", "confirm", "defer", "display", "every", "no_display", "notify")

make_portable(__name__)
