"""Loads repld's own copy of a pure-Python library inside the kernel.

The project may pin another version of it, so ours gets a private name and neither shadows the other.
"""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
from types import ModuleType

OWN_PACKAGES = ("repld", "repld_kernel", "repld_gist")
LIBRARIES = ("cloudpickle", "packaging", "websockets")
_PREFIX = "_repld_"
# In a kernel's copy of the code (see client/pinning.py), a link to the folder that it was copied from.
INSTALL_LINK = "installed"


def locate(packages: tuple[str, ...]) -> dict[str, str]:
    """The folder of each package in this environment."""
    specs = {name: importlib.util.find_spec(name) for name in packages}
    return {name: os.path.dirname(spec.origin) for name, spec in specs.items() if spec and spec.origin}


def aliases() -> dict[str, str]:
    """The private name and the folder of each library, for the launcher to hand to a kernel."""
    return {_PREFIX + name: folder for name, folder in locate(LIBRARIES).items()}


def install_folder() -> str:
    """The `site-packages` that repld and its libraries were installed in."""
    here = os.path.dirname(load("packaging").__path__[0])
    link = os.path.join(here, INSTALL_LINK)
    return os.readlink(link) if os.path.islink(link) else here


def load(module: str) -> ModuleType:
    """Import `module`, such as "packaging.requirements", from repld's copy."""
    alias = _PREFIX + module.partition(".")[0]
    in_kernel = alias in sys.modules or importlib.util.find_spec(alias) is not None
    return importlib.import_module(_PREFIX + module if in_kernel else module)
