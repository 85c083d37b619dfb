"""What a value's own characters say: that it is a secret, that it is random, or that it is ordinary words."""

from __future__ import annotations

import re
from itertools import pairwise

from repld_kernel.masking.labels import Kind

MASK = "***"

Span = tuple[int, int]

_STATE = re.compile(
    r"(?i)true|false|yes|no|on|off|ok|null|none|nil|nan|undefined|n/a|empty|unset|set|not set|missing|required|optional"
    r"|(in)?valid|(in)?correct|wrong|expired|revoked|hidden|redacted|(un)?changed|updated|reset|saved|(en|dis)abled"
    r"|(in)?active|weak|strong|never|unknown|error|failed|denied|include|omit|same-origin|str|string|bearer|basic"
    r"|bytes|bool|show|hide|reveal|copy|edit|change|generate|pass(ed)?|fail|short|long|mandatory|necessary|(case.)?sensitive"
)
# A remark about a password has one of these, and a passphrase seldom has.
_SMALL_WORD = re.compile(
    r"(?i)\b(an?|the|this|is|are|was|be|has|must|should|can(not)?|do(es)?|not?|too|at|to|of|in|for|with|by|and|or|you|your"
    r"|ago|please|enter|last|never|characters?|passwords?|secrets?|required|invalid|changed?|reset|forgot)\b"
)
_WORDS = re.compile(r"[^\W\d_]+[,.:]?(?: (?:[^\W\d_]|['\u2019-])+[,.?!:]?| \d{1,4}[,.]?)+")
PLACEHOLDER = re.compile(
    r"(?i)[\W_x]*|<[^<>]*>|\$?\{.*\}|\$(?-i:[A-Z_]+)|%s|your[\W_][a-z_ -]*|\[[a-z ]+\]|.*(\*{3}|•{3}).*"
)
_PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_UNSPEAKABLE = re.compile(r"(?i:[b-df-hj-np-tv-xz]{6})|[a-z]{21}|[A-Z]{21}")
_SYLLABLES = re.compile(
    r"(?i)(?:[^\Waeiou\d]|[bcfgps]l|[bcdfgpt]r|s[ckmnptw]|s[cpt]r|[cpstw]h|thr|tw|kn|wr|sch|qu)?"
    r"(?:[aeiouy]{1,3}+[b-df-hj-np-tv-xz]{0,4}+){1,8}"
)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:.+Z-]+)?")
# As keys are written for people to copy: in groups, or in base 32.
_TYPED_KEY = re.compile(r"[A-Z\d]{4,6}(?:-[A-Z\d]{4,6}){3,}|(?=.*\d)(?:[A-Z2-7]{4} ?){4,}[A-Z2-7]*")
_ONE_STRING = re.compile(r"[\w+/=.~%:|!$*-]+", re.ASCII)


def fits(value: str, kind: Kind) -> bool:
    """Whether the whole of `value` is a secret, given what its label says."""
    if kind in (Kind.PUBLIC, Kind.UNKNOWN) or _STATE.fullmatch(value.rstrip(".!")) or PLACEHOLDER.fullmatch(value):
        return False
    if kind is Kind.PASSWORD or kind is Kind.KEY:
        return True
    if kind is Kind.TOKEN:
        return any(map(is_odd, value.split()))
    if kind is Kind.CODE:
        return bool(re.fullmatch(r"\d[\d -]+\d", value)) or any(map(is_odd, value.split()))
    return is_random(value)


def is_remark(text: str) -> bool:
    """Whether it is words about a secret, such as "must be longer", and not a passphrase."""
    return bool(_WORDS.match(text) and _SMALL_WORD.search(text))


def is_odd(word: str) -> bool:
    """Whether it is none of a word, a name made of words, a small number, a date and an address."""
    if len(word) < 6 or _MOMENT.fullmatch(word) or "://" in word:
        return False
    pieces = _PIECE.findall(word[:200])
    digits = [piece for piece in pieces if piece.isdigit()]
    if len(digits) == len(pieces):
        return any(len(piece) > 7 for piece in digits) or [len(piece) for piece in digits[:3]] == [4, 4, 4]
    glued = re.search(r"\d[A-Za-z]|[A-Za-z]\d|\d{6}", word) or _TYPED_KEY.fullmatch(word)
    return bool(glued or _UNSPEAKABLE.search(word) or (len(pieces) > 3 and sum(map(len, pieces)) < 3 * len(pieces)))


def is_random(value: str) -> bool:
    """Whether it is one long string that a machine drew, and not a path, a slug or a name with a number in it."""
    if _TYPED_KEY.fullmatch(value):
        return True
    if len(value) < 16 or not _ONE_STRING.fullmatch(value) or _MOMENT.fullmatch(value):
        return False
    joints = sum(a.isalnum() and b.isalnum() and _sort(a) != _sort(b) for a, b in pairwise(value[:200]))
    is_jumbled = joints >= 6 and value.isalnum() and (value.islower() or value.isupper())
    return joints >= 4 and (is_jumbled or _share_in_words(value[:200]) < 0.6) and not re.search(r"\.[a-z]{2,4}$", value)


def is_dense(value: str) -> bool:
    """Whether it is random in both cases of letters. Hexadecimal is not: that is nearly always an id or a hash."""
    if min(sum(map(str.isupper, value)), sum(map(str.islower, value))) < 3 or not re.fullmatch(
        r"(?:[\w+-][\w+/~-]+|[\w.~-]+)=*", value
    ):
        return False
    return 3.5 * len(_PIECE.findall(value)) > len(value) and is_random(value) and _share_in_words(value) < 0.5


def _share_in_words(value: str) -> float:
    pieces = _PIECE.findall(value)
    return sum(len(each) for each in pieces if len(each) > 3 and _SYLLABLES.fullmatch(each)) / sum(map(len, pieces))


def _sort(character: str) -> tuple[bool, bool]:
    return character.isdigit(), character.isupper()
