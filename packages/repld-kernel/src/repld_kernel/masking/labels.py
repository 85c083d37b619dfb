"""What a label says of its value. A label is a variable's or a field's name, or the words beside a value on a page."""

from __future__ import annotations

import re
from enum import Enum, auto
from functools import lru_cache


class Kind(Enum):
    PASSWORD = auto()
    """A person chose it, so it may be any word."""
    KEY = auto()
    """A program's name that means nothing else, such as `api_key`."""
    TOKEN = auto()
    """A machine made it, but the label also heads ordinary words: "Token: expired"."""
    CODE = auto()
    """A few digits: a PIN, a one-time code, a card's number."""
    DOUBTFUL = auto()
    """As often something else: "key", "session", "code"."""
    PUBLIC = auto()
    """It may look random, and is there to be read: an id, a hash, a cursor."""
    UNKNOWN = auto()


STEMS = (
    "token|pass|pw|secret|key|cookie|cred|auth|srf|jwt|sess|sid|sig|code|otp|pin|cv[vc]|card|ticket|phrase|mnemonic"
    "|kennwort|contrase|senha|wachtwoord"
)
"""Every label worth finding in running text holds one of these."""

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# What follows a label's last noun without changing its meaning.
_TRAILER = re.compile(
    r" (for|of|to|from|is|was) .*"
    r"|( (value|val|str|string|text|raw|plain|b|base|hex|bytes|hash|confirm|confirmation|again|repeat|new|old|input"
    r"|field|header|is|was|below|required|optional))+$"
)
# Each is searched for in a label's words, in lower case and joined by spaces. The first that fits decides.
_RULES = [
    (kind, re.compile(pattern))
    for kind, pattern in (
        (Kind.PUBLIC, r"^(access control|has|is|use|show|allow|max|min|num|total) |\bsec web ?socket "),
        (Kind.PUBLIC, r"\b(page|next|continuation|sync|pagination|[be]os|pad|unk|sep|cls|design) tokens?$"),
        (Kind.PUBLIC, r"\b(public|publishable|primary|foreign|cache|idempotency|partition|sort|row|site) keys?$"),
        (Kind.PASSWORD, r"(pass ?(word|phrase|code)|passwd|\bpwd?|secret|mnemonic|(seed|recovery) phrase)s?$"),
        (Kind.PASSWORD, r"(passwort|kennwort|mot de passe|contrase( a)?|\bsenha|wachtwoord)$"),
        (Kind.PASSWORD, r"\b(db|user|admin|smtp|mail|email|ftp|proxy|root|mysql|redis|pg|auth) pass$"),
        (
            Kind.CODE,
            r"\b(t?otp|pin( code| number)?|cv[vc]|csc|(card|cc) ?(number|num|no)|credit card"
            r"|(one time|verification|security|recovery|backup|login|sign in|access|sms|m?fa|factor|digit|t?otp"
            r"|auth(entication|enticator)?) codes?)$",
        ),
        (
            Kind.TOKEN,
            r"(token|cookie|credential|\bcred|authori[sz]ation|[cx]srf|jwt|\bbearer|sess(ion)? ?id)s?$"
            r"|(api|access|private|secret|session|subscription|auth|signing|encryption|master|licen[sc]e|account"
            r"|app|client|admin|service|deploy) ?keys?$",
        ),
        (
            Kind.PUBLIC,
            r"\b(id|uid|uuid|guid|name|type|count|length|expires|expiry|at|in|url|uri|endpoint|path|file|hash|sha"
            r"|digest|checksum|etag|integrity|cursor|commit|fingerprint|address|slug|nonce|version|scope|prefix|arn)s?$",
        ),
        (Kind.DOUBTFUL, r"\b(key|code|auth|session|sess|sid|pass|sig|signature|ticket|pat|verifier|assertion)s?$"),
        (Kind.DOUBTFUL, r"\b(token|password|secret|credential|api key)s?\b"),
    )
]


def is_secret_name(name: str) -> bool:
    """Whether the name alone says that its value is a secret, as `password` and `apiKey` do, and `key` does not."""
    return kind_of(name[-200:]) in (Kind.PASSWORD, Kind.KEY, Kind.TOKEN, Kind.CODE)


@lru_cache(maxsize=4096)
def kind_of(label: str) -> Kind:
    words = _words(label)
    if re.fullmatch(r"(OLD)?PWD|(?i:pin) ?\d+", label):  # the shell's working folder, or a hardware pin
        return Kind.PUBLIC
    kind = next((kind for kind, rule in _RULES if rule.search(words)), Kind.UNKNOWN)
    last = label.split()[-1] if words else ""
    is_compound = _words(last) == words and not re.fullmatch(r"(token|cookie|credential|authori[sz]ation)s?", words)
    return Kind.KEY if kind is Kind.TOKEN and is_compound and not words.endswith("tokens") else kind


def _words(label: str) -> str:
    bare = re.sub(r"%[0-9A-Fa-f]{2}| \([^()]*\)", " ", label)
    return _TRAILER.sub("", " ".join(_WORD.findall(bare)).lower())
