"""Lets a spawned child process import linked gists. It inherits only `sys.path`, so each link gets a file there.

The gist's own folder would bring the gists that are not linked, and a symlink would give it the wrong `__file__`.
"""

from __future__ import annotations

import os
from contextlib import suppress

from repld_gist.atomic import replace_file
from repld_gist.catalog import Gist
from repld_gist.errors import GistError
from repld_gist.source import read_bytes

_FORWARDER = "__file__ = {path!a}\nexec(compile(__loader__.get_data(__file__), __file__, 'exec'))\n"


def refresh(folder: str, linked: list[Gist]) -> None:
    wanted = {f"{gist.name}.py": _FORWARDER.format(path=gist.path).encode() for gist in linked}
    with suppress(OSError, GistError):  # the kernel's own imports need none of this
        os.makedirs(folder, exist_ok=True)
        present = {name: read_bytes(f"{folder}/{name}") for name in os.listdir(folder) if name.endswith(".py")}
        for name in present.keys() - wanted.keys():
            os.unlink(f"{folder}/{name}")
        for name, content in wanted.items() - present.items():
            replace_file(f"{folder}/{name}", content)
