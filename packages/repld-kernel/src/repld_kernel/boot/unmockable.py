"""Keeps a cell's mocks, and fake file systems, away from the kernel's own files and sockets.

`mock.patch("os.write")` changes the one `os` that the whole process shares. So the kernel's modules get a copy.
"""

from __future__ import annotations

import json
import os
import select
import sys
from types import SimpleNamespace


def install() -> None:
    """Call it once the kernel has patched `os` itself. Modules that load later use the shared ones."""
    copies = {module.__name__: SimpleNamespace(**vars(module)) for module in (os, json, select)}
    copies["os"].path = SimpleNamespace(**vars(os.path))
    for name, module in list(sys.modules.items()):
        if name.startswith("repld_kernel."):
            names = vars(module)
            names.update({each: copy for each, copy in copies.items() if names.get(each) is sys.modules[each]})
            names.setdefault("open", open)
