"""What cells and gists use to reach the kernel that runs them."""

from repld._background import EveryHandle, defer, every, notify
from repld._browser import browser
from repld._display import display, no_display
from repld._gates import ask, choose, confirm

__all__ = ["EveryHandle", "ask", "browser", "choose", "confirm", "defer", "display", "every", "no_display", "notify"]

# These are also in `__main__`.
BUILT_IN = ("ask", "browser", "choose", "confirm", "defer", "display", "every", "no_display", "notify")
