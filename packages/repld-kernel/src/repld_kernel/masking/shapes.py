"""What a value's own characters say: that it is a secret, that it is random, or that it is ordinary words."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from repld_kernel.masking.labels import Kind

MASK = "***"

Span = tuple[int, int]

# In each, the last group that matched is the secret.
_ISSUED = re.compile(
    r"(?<![\w-])(eyJ[\w-]{8,}+\.[\w-]*+\.[\w.-]*[\w-]"
    r"|(?:sk-|[sr]k_|gh[pousr]_|github_pat_|gl(?:pat|rt|dt|sa)[-_]|xox[a-z]-|xapp-|whsec_|hf_|npm_|pypi-|gsk_|xai-|r8_"
    r"|pplx-|do[opr]_v1_|shp(?:at|ss|ca)_|lin_api_|ntn_|sbp_|sb_secret_|dckr_pat_|tskey-|sntry[su]_|PMAK-|dapi|ATATT"
    r"|key-(?=[0-9a-f]{32})|figd_|sq0(?:atp|csp)-|GOCSPX-|AIza|AGE-SECRET-KEY-)[\w-]{20,}+|(?:ya29|SG|hvs)\.[\w.-]{24,}[\w-]|A[KS]IA[A-Z0-9]{16}\b)"
    r"|\b(?:[Bb]earer|Basic) ([\w.~+/-]{7,}[\w=]=?)"
    r"|(?:\b|(?<=bot))\d{8,10}:(AA[\w-]{30,})"
    r"|/(?:services/T\w++/B\w++|webhooks/\d++|(?:reset|invite|verify|confirm|magic)[\w-]{0,12}+(?:/\w{1,8})?)"
    r"/([\w-]{20,})",
    re.ASCII,
)
_USER_INFO = re.compile(r"://[^\s/:@]*+:([^\s/\"'<>]{1,200})@|://([\w-]{20,}+)@")
_COMMAND_LOGIN = re.compile(
    r"""(?:curl [^\n]{0,200}?(?:-u|--user) ["']?[^\s:]{1,80}:|login [^\n]{0,80}?-p ["']?)([^\s"']+)"""
)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?:\s|\\[rn])*+((?:[\w\s+/=:,.\\]|-(?!--))++)", re.ASCII
)
_CARD = re.compile(r"(?<![\w.-])(?<!\d )[2-6]\d{3}([ -])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{5})(?![\w-]| \d{4})")

_STATE = re.compile(
    r"(?i)true|false|yes|no|on|off|ok|null|none|nil|nan|undefined|n/a|empty|unset|set|not set|missing|required|optional"
    r"|(in)?valid|(in)?correct|wrong|expired|revoked|hidden|redacted|(un)?changed|updated|reset|saved|(en|dis)abled"
    r"|(in)?active|weak|strong|never|unknown|error|failed|denied|include|omit|same-origin|str|string|bearer|basic"
    r"|show|hide|copy|edit|change"
)
_PLACEHOLDER = re.compile(
    r"(?i)[\W_x]*|<[^<>]*>|\$?\{.*\}|\$(?-i:[A-Z_]+)|%s|your[\W_][a-z_ -]*|\[[a-z ]+\]|.*(\*{3}|•{3}).*"
)
_PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_UNSPEAKABLE = re.compile(r"(?i)[b-df-hj-np-tv-xz]{6}|[a-z]{21}")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:.+Z-]+)?")
# As keys are written for people to copy: in groups, or in base 32.
_TYPED_KEY = re.compile(r"[A-Z\d]{4,6}(?:-[A-Z\d]{4,6}){3,}|(?=.*\d)[A-Z2-7]{16,}")
_ONE_STRING = re.compile(r"[\w+/=.~%:|!$*-]+", re.ASCII)


def shaped_spans(text: str) -> Iterator[Span]:
    """Where `text` holds what is a secret under any label."""
    for found in _ISSUED.finditer(text):
        if is_odd(found[found.lastindex or 0]) or found[0].startswith(("AKIA", "ASIA")):
            yield found.span(found.lastindex or 0)
    for found in _USER_INFO.finditer(text):
        if is_random(found[2]) if found[2] else not _PLACEHOLDER.fullmatch(found[1]):
            yield found.span(found.lastindex or 0)
    for found in _PRIVATE_KEY.finditer(text):
        yield found.start(1), found.start(1) + len(found[1].rstrip().removesuffix("\\n"))
    yield from (found.span(1) for found in _COMMAND_LOGIN.finditer(text) if not _PLACEHOLDER.fullmatch(found[1]))
    yield from (found.span() for found in _CARD.finditer(text) if _passes_luhn(found[0]))


def fits(value: str, kind: Kind) -> bool:
    """Whether the whole of `value` is a secret, given what its label says."""
    if kind is Kind.PUBLIC or _STATE.fullmatch(value.rstrip(".!")) or _PLACEHOLDER.fullmatch(value):
        return False
    if kind is Kind.PASSWORD or kind is Kind.KEY:
        return True
    if kind is Kind.TOKEN:
        return any(map(is_odd, value.split()))
    if kind is Kind.CODE:
        return bool(re.fullmatch(r"\d[\d -]+\d", value)) or any(map(is_odd, value.split()))
    if kind is Kind.DOUBTFUL:
        return is_random(value)
    # Shorter strings are nearly always ids, and longer ones are data.
    return 32 <= len(value) <= 128 and is_dense(value) and not value.startswith("pk_")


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
    if len(value) < 16 or not _ONE_STRING.fullmatch(value) or _MOMENT.fullmatch(value):
        return False
    if _TYPED_KEY.fullmatch(value):
        return True
    pieces = _PIECE.findall(value[:200])
    joints = sum(a.isalnum() and b.isalnum() and _sort(a) != _sort(b) for a, b in pairwise(value[:200]))
    in_words = sum(len(each) for each in pieces if len(each) > 3 and each.isalpha() and not _UNSPEAKABLE.search(each))
    return joints >= 4 and in_words < 0.6 * sum(map(len, pieces)) and not re.search(r"\.[a-z]{2,4}$", value)


def is_dense(value: str) -> bool:
    """Whether it is random in both cases of letters. Hexadecimal is not: that is nearly always an id or a hash."""
    if value in (value.lower(), value.upper()) or not re.fullmatch(r"[\w+-][\w+/~-]+=*", value):
        return False
    return 3 * len(_PIECE.findall(value)) > len(value) and is_random(value)


def _sort(character: str) -> tuple[bool, bool]:
    return character.isdigit(), character.isupper()


def _passes_luhn(number: str) -> bool:
    digits = [int(each) for each in reversed(number) if each.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * each, 10)) for each in digits[1::2])) % 10 == 0
