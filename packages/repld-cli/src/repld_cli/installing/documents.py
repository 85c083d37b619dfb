"""A host's file, changed in memory first, so that one which cannot be read stops an install before it writes."""

from __future__ import annotations

import json
import os
import re
import shutil
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from repld_cli.installing import jsonc
from repld_cli.installing.jsonc import Keys
from repld_cli.installing.programs import run_quietly
from repld_gist.atomic import replace_file
from repld_kernel.errors import RepldError

_BOM = "\ufeff"


class Change(NamedTuple):
    """In words that the file's path follows."""

    planned: str
    done: str
    text: str = ""


class Document:
    """A file as a whole. `text` is None while there is none."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.changes: list[Change] = []
        try:
            found = path.read_bytes().decode()
        except FileNotFoundError:
            found = None
        except (OSError, ValueError) as error:
            raise self.unusable(error) from None
        self._mark = _BOM if found and found.startswith(_BOM) else ""
        self.text = found and found.removeprefix(_BOM)

    def unusable(self, reason: object) -> RepldError:
        return RepldError(f"Nothing was changed, since {self.path} cannot be used: {reason}")

    def replace(self, text: str | None) -> None:
        if text != self.text:
            self.changes.append(Change("delete", "Deleted") if text is None else Change("write", "Wrote", text))
            self.text = text

    def check_writable(self) -> None:
        nearest = next(path for path in (self.path, *self.path.parents) if path.exists())
        if not os.access(nearest, os.W_OK):
            raise self.unusable(f"{nearest} is read-only. `--print` shows what to add.")

    def save(self) -> None:
        """A link is followed."""
        if self.text is None:
            self.path.unlink()
            for folder in self.path.parents[:2]:
                if "repld" in (folder.name, folder.parent.name):
                    with suppress(OSError):  # it holds more
                        folder.rmdir()
            return
        target = self.path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        replace_file(target, (self._mark + self.text).encode())


class Settings(Document):
    """A JSON file that holds other settings too."""

    def get(self, keys: Keys, kind: type) -> Any:
        """The value there, which must be of this kind. None if there is none."""
        try:
            value = self._load(self.text or "")
        except (ValueError, RecursionError) as error:
            raise self.unusable(error) from None
        for depth, key in enumerate(keys):
            self._expect(keys[:depth], value, dict)
            if key not in value:
                return None
            value = value[key]
        self._expect(keys, value, kind)
        return value

    def put(self, keys: Keys, value: Any) -> None:
        self.text = self._put(self.text or "", keys, value)
        self.changes.append(Change(f"set {_dotted(keys)} in", f"Set {_dotted(keys)} in", self._dump(value)))

    def delete(self, keys: Keys) -> None:
        self.text = self._delete(self.text or "", keys)
        self.changes.append(Change(f"remove {_dotted(keys)} from", f"Removed {_dotted(keys)} from"))

    def _expect(self, keys: Keys, value: object, kind: type) -> None:
        if not isinstance(value, kind):
            raise self.unusable(f"{_dotted(keys) or 'its content'} is not {'a list' if kind is list else 'an object'}.")

    def _load(self, text: str) -> Any:
        return jsonc.loads(text) if text.strip() else {}

    def _dump(self, value: Any) -> str:
        return json.dumps(value, ensure_ascii=False)

    def _put(self, text: str, keys: Keys, value: Any) -> str:
        return jsonc.put(text if text.strip() else "{}\n", keys, value)

    def _delete(self, text: str, keys: Keys) -> str:
        return jsonc.delete(text, keys)


class TomlSettings(Settings):
    """tomlkit counts a comment above a table as part of the one before, so whole tables are handled as text."""

    def _load(self, text: str) -> Any:
        return tomllib.loads(text)

    def _dump(self, value: Any) -> str:
        return tomlkit.dumps(value) if isinstance(value, dict) else tomlkit.item(value).as_string()

    def _put(self, text: str, keys: Keys, value: Any) -> str:
        if isinstance(value, dict):
            added = ("\n" if text else "") + f"[{_dotted(keys)}]\n{self._dump(value)}"
            edited = text + (added.replace("\n", "\r\n") if "\r\n" in text else added)
        else:
            document = tomlkit.parse(text)
            _holder(document, keys)[keys[-1]] = value
            edited = tomlkit.dumps(document)
        return self._checked(text, edited, keys, value)

    def _delete(self, text: str, keys: Keys) -> str:
        header = rf"(?:^\r?\n)?^[ \t]*\[{re.escape(_dotted(keys))}[.\]].*\n?"
        # Up to its last line that is no comment.
        body = r"(?:(?:[ \t]*(?:#.*)?\r?\n)*[ \t]*[^\[#\s].*\n?)*"
        return self._checked(text, re.sub(header + body, "", text, flags=re.MULTILINE), keys, None)

    def _checked(self, text: str, edited: str, keys: Keys, value: Any) -> str:
        """`edited`, if it differs in meaning by this value alone."""
        with suppress(ValueError):
            before, after = self._load(text), self._load(edited)
            _holder(before, keys).pop(keys[-1], None)
            if _holder(after, keys).pop(keys[-1], None) == value and before == after:
                return edited
        raise self.unusable(f"repld can edit {_dotted(keys[:2])} only as a table under its own heading.")


class ClaudeState(Settings):
    """Running sessions rewrite this file, so Claude Code's own command adds and removes a server."""

    _command: tuple[str, ...] = ()

    def put(self, keys: Keys, value: Any) -> None:
        super().put(keys, value)
        if keys[-1] == "repld":
            self._command = ("add-json", "--scope", "user", "repld", json.dumps(value))

    def delete(self, keys: Keys) -> None:
        super().delete(keys)
        self._command = ("remove", "--scope", "user", "repld")

    def save(self) -> None:
        if self._command and (claude := shutil.which("claude")):
            run_quietly(claude, "mcp", *self._command)
        else:
            super().save()


def _holder(table: Any, keys: Keys) -> Any:
    for key in keys[:-1]:
        if key not in table:
            table[key] = {}
        table = table[key]
    return table


def _dotted(keys: Keys) -> str:
    return ".".join(map(str, keys))
