"""What a kernel was started with, so that a later client can tell where its own settings do not apply."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress

from repld_kernel.client.interpreter import named_python
from repld_kernel.errors import RepldError
from repld_kernel.paths import KernelPaths, digest
from repld_kernel.protocol.views import KernelInfo
from repld_kernel.records import files
from repld_kernel.wording import listed

# These describe a terminal, a login or a host, and differ between any two clients.
_INCIDENTAL = (
    "PWD|OLDPWD|SHLVL|SHELL|PATH|MANPATH|INFOPATH|HOME|USER|LOGNAME|MAIL|HOSTNAME|LANG|LANGUAGE|LINES|COLUMNS|DISPLAY"
    "|EDITOR|VISUAL|PAGER|BROWSER|PS1|STY|TMPDIR"
)
_INCIDENTAL_STARTS = (
    "_|TERM|COLOR|NO_COLOR|FORCE_COLOR|LS_|LSCOLORS|LESS|LC_|HIST|PROMPT|BASH|ZSH"
    "|SSH_|GPG_|XDG_|DBUS_|WAYLAND_|XAUTH|GNOME_|KDE_|GTK_|QT_|SYSTEMD_|XPC_"
    "|TMUX|WINDOW|VTE_|ITERM|KITTY_|WEZTERM_|ALACRITTY_|GHOSTTY_|VSCODE_|GIT_|DIRENV_"
    "|CLAUDE|CODEX_|GEMINI_CLI|OPENCODE|COPILOT_|CURSOR_|MCP_|NODE_|npm_|PYTEST_|REPLD_|UV|VIRTUAL_ENV|CONDA_|PYENV_"
)
_NAMED = 8


def write(paths: KernelPaths, python: str, environment: Mapping[str, str]) -> None:
    """Values are recorded only as digests."""
    with suppress(OSError):
        files.write_json(paths.launch, {"python": python, "environment": _digests(environment)})


def compare(paths: KernelPaths, info: KernelInfo, python: str | None) -> str | None:
    """Refuses a kernel on another interpreter than the one named. Gives a notice of variables that differ."""
    launch = files.read_json(paths.launch)
    theirs = [info["python"], *([launch["python"]] if launch else [])]
    if (asked := named_python(python)) and not any(_is_same_interpreter(asked, each) for each in theirs):
        raise RepldError(
            f"This project's kernel runs on {info['python']}, not on {asked}, so nothing was run. "
            "Restart it to switch, or leave out --python and REPLD_PYTHON."
        )
    names = [name for name, ours in _digests(os.environ).items() if launch and launch["environment"].get(name) != ours]
    if not names:
        return None
    named = listed(sorted(names), _NAMED)
    return f"The kernel was started with another value, or none, for {named}. A restart gives it this client's."


def _is_same_interpreter(one: str, other: str) -> bool:
    """Two environments link to one program, so the folder counts too."""
    real, folder = os.path.realpath, os.path.dirname
    return real(folder(one)) == real(folder(other)) and real(one) == real(other)


def _digests(environment: Mapping[str, str]) -> dict[str, str]:
    names, starts = _INCIDENTAL.split("|"), tuple(_INCIDENTAL_STARTS.split("|"))
    return {
        name: digest(value) for name, value in environment.items() if not (name in names or name.startswith(starts))
    }
