"""The kernel's own clock, which a test in a cell cannot replace.

Each is bound at import, which escapes `mock.patch`, and wrapped, which escapes freezegun's search for the original.
"""

import time
from functools import partial

monotonic = partial(time.monotonic)
now = partial(time.time)
sleep = partial(time.sleep)
