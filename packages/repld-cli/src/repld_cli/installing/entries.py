"""repld's own entry among a host's servers."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from repld_cli.installing.documents import Document, Settings


@dataclass(frozen=True)
class Wish:
    command: list[str] | None
    """What runs repld. None takes it out of the host."""
    options: dict[str, str]
    """For `repld bridge`."""
    wakes: bool

    def hook(self, host: str) -> list[str]:
        return [*(self.command or []), "wait", "--hook", host]


def own_json(path: Path, content: object, wanted: bool) -> Document:
    """A file that holds nothing but repld's."""
    document = Document(path)
    document.replace(json.dumps(content, indent=2) + "\n" if wanted else None)
    return document


def register(settings: Settings, section: str, wish: Wish, *, one_list: bool = False, **needs: Any) -> None:
    """Add, update or remove the server. What its user has set on it stays, arguments included.

    With `one_list`, the host takes the program and its arguments together.
    """
    keys = [section, "repld"]
    present = settings.get(keys, dict)
    if wish.command is None:
        if present is not None:
            settings.delete(keys)
        return
    old = settings.get([*keys, "command" if one_list else "args"], list) or []
    if present is not None and "bridge" not in old:
        raise settings.unusable("its server named repld does not run `repld bridge`. `--remove` takes it out.")
    words = [*wish.command, "bridge", *_options(old, wish.options)]
    launch: dict[str, Any] = {"command": words} if one_list else {"command": words[0], "args": words[1:]}
    if present is None:
        settings.put(keys, launch | needs)
        return
    wanted = launch | {name: value for name, value in needs.items() if name not in present}
    if "env_vars" in needs:
        passed = settings.get([*keys, "env_vars"], list) or []
        wanted["env_vars"] = passed + [name for name in needs["env_vars"] if name not in passed]
    for name, value in wanted.items():
        if present.get(name) != value:
            settings.put([*keys, name], value)


def _options(old: list[str], new: dict[str, str]) -> list[str]:
    kept = old[old.index("bridge") + 1 :] if old else []
    for option, value in new.items():
        if option in kept[:-1]:
            kept[kept.index(option) + 1] = value
        else:
            kept += [option, value]
    return kept
