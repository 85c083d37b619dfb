"""What a project says under `[tool.repld]` in its pyproject.toml. The launcher reads it, and hands it to the kernel."""

from __future__ import annotations

import os
from typing import NamedTuple

from repld_kernel.errors import RepldError


class Settings(NamedTuple):
    reload: bool = True
    autosave: bool = True
    env_file: str = ""
    """Relative to the project."""


def read_settings(project: str) -> Settings:
    path = os.path.join(project, "pyproject.toml")
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            text = file.read()
    except FileNotFoundError:
        return Settings()
    except OSError as error:
        raise RepldError(f"Cannot read {path}: {error.strerror}.") from None
    if "repld" not in text:
        return Settings()  # so a kernel still starts beside a half-edited file that says nothing to it
    import tomllib  # late: most projects never need it

    try:
        tools = tomllib.loads(text).get("tool")
    except tomllib.TOMLDecodeError as error:
        raise RepldError(f"Cannot read [tool.repld], since {path} is not valid TOML: {error}.") from None
    table = tools.get("repld", {}) if isinstance(tools, dict) else {}
    if not isinstance(table, dict):
        raise RepldError(f"tool.repld in {path} has to be a table.")
    defaults = {name.replace("_", "-"): value for name, value in Settings()._asdict().items()}
    for key, value in table.items():
        if key not in defaults:
            raise RepldError(f"[tool.repld] in {path} has no setting {key!r}. It has {', '.join(defaults)}.")
        if type(value) is not type(defaults[key]):
            wanted = "true or false" if isinstance(defaults[key], bool) else "a path in quotes"
            raise RepldError(f"{key} under [tool.repld] in {path} has to be {wanted}, not {value!r}.")
    return Settings(*(defaults | table).values())
