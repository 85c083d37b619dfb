"""repld's own entry among a host's servers."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from repld_cli.arguments import PROJECT_OPTIONS
from repld_cli.installing.documents import Document, Settings


@dataclass(frozen=True)
class Wish:
    command: list[str] | None
    """What runs repld. None takes it out of the host."""
    options: dict[str, str]
    """For `repld bridge`."""
    wakes: bool | None
    """Whether it has the hook. None leaves that as it is."""

    def hook(self, host: str) -> list[str]:
        return [*(self.command or []), "wait", "--hook", host]


def own_json(path: Path, content: object, wanted: bool | None) -> Document:
    """A file that holds nothing but repld's. With None, it is only brought up to date."""
    document = Document(path)
    wanted = document.text is not None if wanted is None else wanted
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
    if present is not None and not _runs_a_local_bridge(old if one_list else [present.get("command"), *old]):
        raise settings.unusable("its server named repld does not run `repld bridge` plainly. `--remove` takes it out.")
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


def _runs_a_local_bridge(words: list[Any]) -> bool:
    """And not, say, through ssh or with options that would be lost."""
    before = [str(word) for word in words[: words.index("bridge")]] if "bridge" in words else []
    launchers = ("repld", "uv", "python")
    return bool(before) and Path(before[0]).name.startswith(launchers) and not set(before) & set(PROJECT_OPTIONS)


def _options(old: list[str], new: dict[str, str]) -> list[str]:
    kept = old[old.index("bridge") + 1 :] if old else []
    for option, value in new.items():
        if option in kept[:-1]:
            kept[kept.index(option) + 1] = value
        else:
            kept += [option, value]
    return kept
