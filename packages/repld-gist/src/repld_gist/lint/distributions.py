"""Which distribution gives which import, judged by name alone: what is installed differs between machines."""

from __future__ import annotations

import re
import tomllib
from functools import cache
from pathlib import Path

_AFFIXES = re.compile(r"^(python3?_|py_?)|_(python|py|sdk)$|[0-9]+$")


def provides(distribution: str, module: str) -> bool:
    """The two are alike as in python-dotenv, PyJWT or azure-identity, or the table pairs them."""
    name = _normalised(distribution)
    alike = {name, name.partition("_")[0], name.replace("_", ""), _AFFIXES.sub("", name)}
    return module.lower() in alike or name in map(_normalised, _table().get(module, ()))


def usual_distribution(module: str) -> str | None:
    return next(iter(_table().get(module, ())), None)


def _normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


@cache
def _table() -> dict[str, list[str]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
