"""Masks running text: an address, a log line, a page's words, or a body of any format."""

from __future__ import annotations

import re
from collections.abc import Iterator
from urllib.parse import unquote

from repld_kernel.masking.formats import format_spans, passes_luhn
from repld_kernel.masking.known import environment_spans, password_spans
from repld_kernel.masking.labelled import labelled_spans
from repld_kernel.masking.labels import STEMS, introduces_an_id, speaks_of_secrets
from repld_kernel.masking.shapes import MASK, Span, is_dense, is_random

_NESTED_ADDRESSES = 3
_NEAR_CHARS = 120

# Most texts are a few plain words, in which no rule could find anything.
_WORTH_SEARCHING = re.compile(rf"\S{{15}}|\d\d[ -]?\d\d|[@%(]| -|identified|wifi|bearer|basic|login|community|{STEMS}")
_LONG_WORD = re.compile(
    r"-----BEGIN [^-]{0,40}-----[^-]*+|(?:base64,|ssh-\w+ |ecdsa-[\w-]+ )[\w+/]++"  # these are passed over
    r"|([\w+/~.-]{15,}+={0,2}|\b(?:[A-Z2-7]{4} ){3,}[A-Z2-7]{4}\b)",
    re.ASCII,
)
_PATH = re.compile(r"\d{0,5}/[\w./~-]*$")
# But not after the usual words for a document or a folder.
_SEGMENT = re.compile(r"(?<=/)(?<!/[de]/)(?<!/folders/)(?<!/ipfs/)(?<!ipfs://)[\w-]{32,128}+(?![^/])")
_DOTTED_NAME = re.compile(r"[a-z][a-z_]+\d*\.")
_SETTING = re.compile(r"""(?:[?&][\w-]+=|\b[A-Z][A-Z\d_]+ ?[=:] ?["']?)$""")
_SAYS_IT_IS_PUBLIC = re.compile(r"pk[_.]|sha\d+-|nonce-|0x\w{40}$")
_CARD = re.compile(r"4\d{15}|5[1-5]\d{14}|3[47]\d{13}|6011\d{12}")
_ENCODED = re.compile(r"""(?<![^\s&"'<>])[^\s&"'<>%]*+%[^\s&"'<>]++""")
_CHARACTER = re.compile(r"%[0-9A-Fa-f]{2}|.", re.DOTALL)


def mask_text(text: str, *, is_id: bool = False) -> str:
    """`text` with `***` for each secret in it, and otherwise as it was. An id is expected to look random."""
    if not _WORTH_SEARCHING.search(text.lower()) and not any(password_spans(text)):
        return text
    pieces, position = [], 0
    for start, end in sorted(span for span in _spans(text, is_id, _NESTED_ADDRESSES) if span[0] < span[1]):
        if position <= start:
            pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def _spans(text: str, is_id: bool, depth: int) -> Iterator[Span]:
    yield from password_spans(text)
    yield from format_spans(text)
    yield from labelled_spans(text)
    if words := [each for each in _LONG_WORD.finditer(text) if each[1]]:
        yield from environment_spans(text)
    for word in words:
        if _PATH.match(word[0]):  # a link that nobody could guess may be all that it takes to get in
            yield from (each.span() for each in _SEGMENT.finditer(text, *word.span()) if is_dense(each[0]))
        elif not (is_id and word[0] == text) and _is_stray_secret(word):
            yield word.start(), word.start() + len(word[0].rstrip("."))
    if depth and "%" in text:
        for run in _ENCODED.finditer(text):
            # Latin-1 gives one character for each escape, so that places in the two texts correspond.
            decoded = unquote(run[0], "latin-1")
            if decoded != run[0] and (inside := list(_spans(decoded, is_id, depth - 1))):
                places = [each.start() for each in _CHARACTER.finditer(text, *run.span())] + [run.end()]
                yield from ((places[start], places[end]) for start, end in inside)


def _is_stray_secret(found: re.Match[str]) -> bool:
    """Whether a word with no label of its own is a key or a card's number."""
    word, before = found[0].rstrip("."), found.string[max(found.start() - _NEAR_CHARS, 0) : found.start()]
    if word.isdigit():
        looks_it = bool(_CARD.fullmatch(word)) and passes_luhn(word)
    elif _SAYS_IT_IS_PUBLIC.match(word):
        looks_it = False
    elif 32 <= len(word) <= 128 and is_dense(word):
        looks_it = True
    else:  # with no talk of secrets near, a shorter or plainer string is nearly always an id, and a longer one is data
        is_suspect = speaks_of_secrets(before) or (len(word) >= 32 and _SETTING.search(before))
        looks_it = bool(is_suspect) and len(word) >= 19 and not _DOTTED_NAME.match(word) and is_random(word)
    return looks_it and not introduces_an_id(before)
