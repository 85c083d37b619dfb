"""What `breakpoint()` does in a worker process. Each spawned worker imports this, so it imports next to nothing."""

import os
import sys


def install() -> None:
    if os.environ.get("PYTHONBREAKPOINT") != "0":
        sys.breakpointhook = refuse


def refuse(*args: object, **options: object) -> None:
    raise RuntimeError("A breakpoint cannot pause a worker process. Call the function in a cell to debug it.")
