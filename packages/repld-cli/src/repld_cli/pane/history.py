"""What was typed as code, in one private file for each project."""

from __future__ import annotations

import ast
import os
import warnings

from prompt_toolkit.history import FileHistory, History, InMemoryHistory

from repld_cli.secret_literals import hide, remember_environment, secret_literals
from repld_cli.terminal import say
from repld_gist.folders import xdg_folder
from repld_kernel.client import Client, env_file_of
from repld_kernel.errors import RepldError
from repld_kernel.paths import open_private


def open_history(client: Client) -> History:
    folder = os.path.join(xdg_folder("XDG_STATE_HOME", "~/.local/state"), "repld", "history")
    path = os.path.join(folder, os.path.basename(client.paths.folder))
    try:
        remember_environment(env_file_of(client.project)[1])
        os.makedirs(folder, 0o700, exist_ok=True)
        os.close(open_private(path, os.O_WRONLY))
    except (OSError, RepldError) as error:
        say(f"What you type will not be remembered in {folder}: {error}")
        return InMemoryHistory()
    return _DiscreetHistory(path)


class _DiscreetHistory(FileHistory):
    """Code that holds a secret stays in memory, where the up arrow still finds it."""

    def store_string(self, string: str) -> None:
        if not holds_secret(string):
            super().store_string(string)


def holds_secret(typed: str) -> bool:
    if hide(typed) != typed:
        return True
    try:
        with warnings.catch_warnings(action="ignore"):
            return bool(secret_literals(ast.walk(ast.parse(typed.strip().removeprefix("%now").strip()))))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
