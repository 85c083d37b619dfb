"""The two stored files: a project's `gists/.links`, and the user's registry of gists.

Writers take a lock and replace the file atomically, so readers need none. Keys that this module does
not know are kept. A damaged file raises `GistError`, and is never overwritten.
"""

from __future__ import annotations

import fcntl
import json
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from repld_gist.atomic import replace_file
from repld_gist.errors import GistError
from repld_gist.folders import StrPath, links_file, registry_file

# The registry has one entry a name. Other projects' gists of that name are listed inside it.
_OTHERS = "others"
_LOCK_SECONDS = 20


class Registered(NamedTuple):
    """A gist that a kernel has seen. Its file may have gone since."""

    name: str
    path: str
    description: str
    project: str
    last_used: str


def read_links(project: StrPath) -> dict[str, str]:
    """The path that each linked name stands for."""
    return {name: path for name, path in _read(links_file(project)).items() if isinstance(path, str)}


@contextmanager
def editing_links(project: StrPath) -> Iterator[dict[str, Any]]:
    """The links, to change in place under the lock. They are saved if the block ends without an error."""
    with _editing(links_file(project)) as links:
        yield links


def read_registry() -> dict[str, list[Registered]]:
    """For each name, the gists that have it, the last used first."""
    found = {
        name: [
            Registered(name, *(str(each.get(field) or "") for field in Registered._fields[1:]))
            for each in _entries(entry)
        ]
        for name, entry in _read(registry_file()).items()
    }
    return {name: gists for name, gists in found.items() if gists}


def register(project: StrPath, descriptions: Mapping[str, str]) -> None:
    """Record gists of `project` as used now. `descriptions` is keyed by each gist's absolute path."""
    now = time.strftime("%Y-%m-%dT%H:%M:%S+00:00", time.gmtime())
    with _editing(registry_file()) as registry:
        for path, description in descriptions.items():
            name = os.path.basename(path).removesuffix(".py")
            entries = _entries(registry.get(name))
            if name in registry and not entries:
                continue  # someone else's key
            entry = next((each for each in entries if each["path"] == path), {})
            entry |= {"path": path, "description": description, "project": os.path.abspath(project), "last_used": now}
            others = [each for each in entries if each["path"] != path]
            registry[name] = entry | ({_OTHERS: others} if others else {})


def _entries(entry: object) -> list[dict[str, Any]]:
    if not isinstance(entry, dict):
        return []
    first = {key: value for key, value in entry.items() if key != _OTHERS}
    others = entry[_OTHERS] if isinstance(entry.get(_OTHERS), list) else []
    return [each for each in (first, *others) if isinstance(each, dict) and isinstance(each.get("path"), str)]


def _read(path: str) -> dict[str, Any]:
    try:
        with open(path, "rb") as file:
            value = json.loads(file.read().strip() or b"{}")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise GistError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise GistError(f"{path} is damaged: {error}. Repair it or delete it.") from None
    if not isinstance(value, dict):
        raise GistError(f"{path} is damaged: it is not a JSON object. Repair it or delete it.")
    return value


@contextmanager
def _editing(path: str) -> Iterator[dict[str, Any]]:
    path = os.path.realpath(path)  # a symlink into the user's dotfiles stays one
    with _locked(os.path.dirname(path)):
        value = _read(path)
        before = _text(value)
        yield value
        if (after := _text(value)) != before:
            try:
                replace_file(path, after.encode())
            except OSError as error:
                raise GistError(f"Cannot write {path}: {error.strerror}.") from None


def _text(value: dict[str, Any]) -> str:
    return json.dumps(value, indent=2, sort_keys=True) + "\n"


@contextmanager
def _locked(folder: str) -> Iterator[None]:
    """The lock is on the folder itself, so that no lock file turns up in the user's repository."""
    try:
        os.makedirs(folder, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise GistError(f"Cannot write in {folder}: {error.strerror}.") from None
    try:
        deadline = time.monotonic() + _LOCK_SECONDS
        while not _try_lock(descriptor):
            if time.monotonic() > deadline:
                raise GistError(f"Another process has held the lock on {folder} for {_LOCK_SECONDS} s. Try again.")
            time.sleep(0.005)
        yield
    finally:
        fcntl.flock(descriptor, fcntl.LOCK_UN)  # closing is not enough if the process has forked meanwhile
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
