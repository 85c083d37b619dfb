"""The command by which a host can start this repld, tomorrow and with another PATH."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from repld_kernel.errors import RepldError

_PATIENCE = 300


def repld_command() -> list[str]:
    environment = Path(sys.prefix)
    # `uvx` builds its environment in a cache, which may be cleared at any time.
    if any((folder / "CACHEDIR.TAG").exists() for folder in environment.parents):
        return _through_uv(environment)
    script = Path(sys.executable).with_name("repld")
    return [str(script)] if script.exists() else [sys.executable, "-P", "-m", "repld_cli"]


def run_quietly(*command: str) -> None:
    """Its output is shown only if it fails."""
    try:
        ran = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE)
    except subprocess.TimeoutExpired:
        raise RepldError(f"`{shlex.join(command)}` did not end in {_PATIENCE} s.") from None
    if ran.returncode:
        output = (ran.stdout + ran.stderr).decode(errors="replace").strip()
        raise RepldError(f"`{shlex.join(command)}` failed:\n{output}")


def _through_uv(environment: Path) -> list[str]:
    elsewhere = os.pathsep.join(folder for folder in os.get_exec_path() if not Path(folder).is_relative_to(environment))
    uv = shutil.which("uv", path=elsewhere) or os.environ.get("UV")
    source = _source()
    if uv is None or source is None:
        raise RepldError(
            "This repld runs from a cache, and a host could not build it again. "
            "Install it first, as with `uv tool install`."
        )
    return [os.path.abspath(uv), "tool", "run", "--quiet", "--from", source, "repld"]


def _source() -> str | None:
    """What was given to `--from`, held to today's version. None if it took more than that to find the packages."""
    try:
        distribution = metadata.distribution("repld")
    except metadata.PackageNotFoundError:
        return None
    recorded = distribution.read_text("direct_url.json")
    if recorded is None:
        return f"repld=={distribution.version}"
    origin = json.loads(recorded)
    if "vcs_info" in origin:
        return f"{origin['vcs_info']['vcs']}+{origin['url']}@{origin['vcs_info']['commit_id']}"
    return origin["url"] if "dir_info" in origin else None
