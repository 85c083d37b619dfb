"""The environment that a kernel starts with."""

from __future__ import annotations

import io
import os

from repld_kernel.errors import RepldError


def env_file_of(project: str) -> tuple[str, dict[str, str]]:
    """The path of the project's `env-file`, which is empty if it names none, and the variables that it defines."""
    from repld_kernel.settings import read_settings  # late: most commands start no kernel

    env_file = read_settings(project).env_file
    if not env_file:
        return "", {}
    from dotenv.main import DotEnv  # late: most projects name no file
    from dotenv.parser import parse_stream

    path = os.path.join(project, os.path.expanduser(env_file))
    try:
        with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
            text = file.read()
    except OSError as error:
        raise RepldError(f"Cannot read {path}, the env-file under [tool.repld]: {error.strerror}.") from None
    for entry in parse_stream(io.StringIO(text)):
        # python-dotenv would skip it with a warning that nobody sees. The line itself may hold a secret.
        written = entry.original.string
        if entry.error or "\0" in written or "=" in (entry.key or ""):
            line = entry.original.line + written[: len(written) - len(written.lstrip())].count("\n")
            raise RepldError(f"Line {line} of {path}, the env-file under [tool.repld], is not of the form NAME=value.")
    values = DotEnv(None, io.StringIO(text), override=False).dict()
    return path, {name: value for name, value in values.items() if value is not None}
