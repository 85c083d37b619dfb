"""The key events for a chord such as "Control+a", and for typed text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from string import ascii_lowercase, ascii_uppercase

from repld_kernel.browser.cdp.connection import Json
from repld_kernel.browser.errors import BrowserError

_MODIFIERS = {"Alt": 1, "Control": 2, "Meta": 4, "Shift": 8}
_KEY_CODES = {
    "Backspace": 8, "Tab": 9, "Enter": 13, "Shift": 16, "Control": 17, "Alt": 18, "Escape": 27, "Space": 32,
    "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39,
    "ArrowDown": 40, "Insert": 45, "Delete": 46, "Meta": 91, **{f"F{number}": 111 + number for number in range(1, 13)},
}  # fmt: skip
_NAMES = {name.lower(): name for name in _KEY_CODES} | {
    "ctrl": "Control", "cmd": "Meta", "option": "Alt", "esc": "Escape", "return": "Enter", " ": "Space",
    "left": "ArrowLeft", "up": "ArrowUp", "right": "ArrowRight", "down": "ArrowDown",
}  # fmt: skip
_PUNCTUATION = {
    ";": ("Semicolon", 186), "=": ("Equal", 187), ",": ("Comma", 188), "-": ("Minus", 189), ".": ("Period", 190),
    "/": ("Slash", 191), "`": ("Backquote", 192), "[": ("BracketLeft", 219), "\\": ("Backslash", 220),
    "]": ("BracketRight", 221), "'": ("Quote", 222),
}  # fmt: skip
# As on a US keyboard.
_SHIFTED = dict(zip("`1234567890-=[]\\;',./" + ascii_lowercase, '~!@#$%^&*()_+{}|:"<>?' + ascii_uppercase, strict=True))
_UNSHIFTED = {shifted: plain for plain, shifted in _SHIFTED.items()}
_TEXT = {"Enter": "\r", "Space": " "}
# On macOS these are the menu's work, which key events do not reach.
_META_COMMANDS = {"a": "selectAll", "c": "copy", "v": "paste", "x": "cut", "z": "undo"}


def chord(keys: str) -> list[Json]:
    """Each key goes down in order, and they come up in reverse."""
    *held, last = [_NAMES.get(part.lower(), part) for part in re.split(r"\+(?=.)", keys)]
    if not set(held) <= _MODIFIERS.keys() or (len(last) != 1 and last not in _KEY_CODES):
        raise BrowserError(
            f"Cannot press {keys!r}. Give one character or one of {', '.join(_KEY_CODES)}, "
            "after any modifiers, as in 'Control+a'. For text, use type_text()."
        )
    if held and "Shift" not in held and last in ascii_uppercase:
        last = last.lower()  # "Control+A" is how people write Control and the A key
    return _strokes([*held, last])


def holding(names: Sequence[str]) -> tuple[list[Json], int, list[Json]]:
    """For a gesture with modifier keys: the events before it, the mask for its own events, and the events after."""
    held = list(dict.fromkeys(_NAMES.get(str(name).lower(), name) for name in names))
    if not set(held) <= _MODIFIERS.keys():
        raise BrowserError(f"The modifiers are {', '.join(_MODIFIERS)}, not {list(names)}.")
    events = _strokes(held)
    return events[: len(held)], sum(map(_MODIFIERS.__getitem__, held)), events[len(held) :]


def _strokes(names: Sequence[str]) -> list[Json]:
    downs, ups, modifiers = [], [], 0
    for name in names:
        modifiers |= _MODIFIERS["Shift"] * (name in _UNSHIFTED and len(names) == 1)
        ups.append({"type": "keyUp", "modifiers": modifiers, **_identity(name, modifiers)})
        modifiers |= _MODIFIERS.get(name, 0)
        downs.append(_down(name, modifiers))
    return downs + ups[::-1]


def typing(text: str) -> list[Json]:
    return [event for character in text for event in chord(character)]


def _down(name: str, modifiers: int) -> Json:
    event = {"type": "rawKeyDown", "modifiers": modifiers, **_identity(name, modifiers)}
    text = _TEXT.get(name, event["key"] if len(name) == 1 else "")
    if text and not modifiers & ~_MODIFIERS["Shift"]:
        event |= {"type": "keyDown", "text": text}
    if modifiers == _MODIFIERS["Meta"] and name in _META_COMMANDS:
        event["commands"] = [_META_COMMANDS[name]]
    return event


def _identity(name: str, modifiers: int) -> Json:
    plain = _UNSHIFTED.get(name, name)
    key = _SHIFTED.get(name, name) if modifiers & _MODIFIERS["Shift"] else name
    if name in _KEY_CODES:
        key, code, number = name.replace("Space", " "), name + "Left" * (name in _MODIFIERS), _KEY_CODES[name]
    elif plain.isascii() and plain.isalnum():
        code, number = ("Digit" if plain.isdigit() else "Key") + plain.upper(), ord(plain.upper())
    else:
        code, number = _PUNCTUATION.get(plain, ("", 0))
    return {"key": key, "code": code, "windowsVirtualKeyCode": number}
