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


# Other languages' words, in lower case. A label is put into English before the rules read it.
_TRANSLATIONS = {
    "password": "passwort|kennwort|mot de passe|contraseña|senha|palavra-passe|wachtwoord|hasło|heslo|lösenord"
    "|adgangskode|passord|salasana|jelszó|şifre|parola|пароль|kata sandi|mật khẩu|密码|密碼|パスワード|비밀번호",
    "verification code": "(?:bestätigungs|sicherheits|zugangs|einmal|verificatie)code"
    "|c[oó]d(?:e|igo|ice) d[ei] (?:v[eé]rifica|s[eé][cg]ur|sicur|ac+[eè]s)[a-zçãéó]*|код подтверждения|验证码|驗證碼"
    "|(?:認証|確認)コード|인증 ?(?:번호|코드)",
    "token": "jeton|токен|令牌|トークン|토큰",
    "key": "schlüssel|clé|clave|chave|chiave|sleutel|klucz|nyckel|anahtar|ключ|密钥|金鑰|キー|키",
    "secret": "secret[oa]|secrète|segredo|segreto|geheimnis|секрет|シークレット",
}
_FOREIGN = re.compile("|".join(f"({words})" for words in _TRANSLATIONS.values()), re.IGNORECASE)

STEMS = (
    "token|pass|pw|psk|secret|key|cookie|cred|auth|srf|jwt|sess|sid|sig|code|otp|pin|cv[vc]|card|ticket|phrase|mnemonic"
    "|bearer|hmac|salt|pepper|seed|saml|assertion|verifier|app_?id|ssn|security|" + "|".join(_TRANSLATIONS.values())
)
"""Every label worth finding in running text holds one of these."""

_EVERYDAY_WORDS = "(token|cookie|credential|authori[sz]ation)s?|.*tokens"
_TALK_OF_SECRETS = re.compile(
    r"(token|pass(word|phrase)?|secret|key|credential|\bauth|\blogin|cookie|jwt|hmac|bearer|recovery)s?\b"
)
# The shell's working folder, a hardware pin, a flag or a count.
_NO_SECRET = re.compile(
    r"(OLD)?PWD|(?i:pin) ?\d+|_?(?i:has|is|use|show|allow|max|min|num|total)([_-]|(?<=[a-z])[A-Z])\w+"
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# What follows a label's last noun without changing its meaning.
_TRAILER = re.compile(
    r" (for|of|to|from|is|was) .*"
    r"|( (value|val|str|string|text|raw|plain|b|base|hex|bytes|data|pem|json|hash|confirm|confirmation|again|repeat"
    r"|new|old|input|field|header|is|was|below|required|optional|prod|production|staging|dev|test|live))+$"
)
# Each is searched for in a label's words, in lower case and joined by spaces. The first that fits decides.
_RULES = [
    (kind, re.compile(pattern))
    for kind, pattern in (
        (Kind.PUBLIC, r"^access control |\bsec web ?socket "),
        (Kind.PUBLIC, r"\b(page|next|continuation|sync|pagination|[be]os|pad|unk|sep|cls|design) tokens?$"),
        (Kind.PUBLIC, r"\b(pub|public|publishable|primary|foreign|cache|idempotency|partition|sort|row|site) ?keys?$"),
        (
            Kind.PASSWORD,
            r"(pass ?(word|phrase|code)|passwd|\bpwd?|[a-z]{3}pwd?|\bpsk|secret|mnemonic|(seed|recovery) phrase)s?$",
        ),
        (
            Kind.PASSWORD,
            r"\b(db|user|admin|smtp|e?mail|ftp|proxy|root|mysql|redis|pg|auth|wifi|key|store|require) ?pass$",
        ),
        (Kind.PASSWORD, r"\b(security|secret) answer$|\b(wi ?fi|wpa|network|pre ?shared) key$"),
        (
            Kind.CODE,
            r"\b(t?otp|pin( code| number)?|cv[vc]|csc|(card|cc|social security) ?(number|num|no)|credit card|ssn"
            r"|(one time|verification|security|recovery|backup|login|log in|sign in|access|sms|m?fa|factor|digit|t?otp"
            r"|reset|activation|pairing|unlock|scratch|door|alarm|auth(entication|enticator|orization)?) codes?)$"
            r"|^enter (the|your) code|\bcode (we |was )?(sent|texted|emailed)",
        ),
        (
            Kind.TOKEN,
            r"(token|cookie|credential|\bcred|authori[sz]ation|[cx]srf|jwt|\bbearer|sess(ion)? ?id|basic auth)s?$"
            r"|(api|access|priv(ate)?|secret|session|subscription|auth|signing|encryption|master|licen[sc]e|account"
            r"|app(lication)?|client|admin|service|deploy|recovery|activation|product|hmac|aes|shared) ?keys?$"
            r"|\bkey (de |d )?(api|secret)$|\bsaml ?response$",
        ),
        (Kind.DOUBTFUL, r"\bapp ?id$"),  # what some services call their key
        (
            Kind.PUBLIC,
            r"\b(id|uid|uuid|guid|name|type|count|length|expires|expiry|at|in|url|uri|endpoint|path|file|hash|sha|md"
            r"|digest|checksum|etag|integrity|cursor|commit|fingerprint|address|slug|nonce|version|scope|prefix|arn"
            r"|after|before|list|state|challenge|[a-z]*clid|cid|revision|request|trace|transaction|order|user|contract|device|boundary)s?$",
        ),
        (
            Kind.DOUBTFUL,
            r"\b(key|code|auth|session|sess|sid|pass|sig|signature|ticket|pat|tok|hmac|verifier|assertion|salt|pepper|seed)s?$"
            r"|\b(token|password|secret|credential|api key)s?\b",
        ),
    )
]


def is_secret_name(name: str) -> bool:
    """Whether the name alone says that its value is a secret, as `password` and `apiKey` do, and `key` does not."""
    return kind_of(name[-200:]) in (Kind.PASSWORD, Kind.KEY, Kind.TOKEN, Kind.CODE)


def speaks_of_secrets(text: str) -> bool:
    return bool(_TALK_OF_SECRETS.search(_all_words(text)))


def introduces_an_id(text: str) -> bool:
    """Whether its last words, such as "order" or "public key:", say that what comes next is there to be read."""
    name = re.search(r"([\w-]+ )?([\w-]+)\W{0,6}$", text[-40:])
    return name is not None and Kind.PUBLIC in (kind_of(name[0]), kind_of(name[2]))


@lru_cache(maxsize=4096)
def kind_of(label: str) -> Kind:
    if _NO_SECRET.fullmatch(label):
        return Kind.PUBLIC
    # As a program's name and not a person's word, "pass" is short for password.
    if re.fullmatch(r"pass|(?:[A-Z\d]+_)+PASS", label):
        return Kind.PASSWORD
    if re.fullmatch(r"(?:[A-Z\d]+_)+AUTH", label):
        return Kind.TOKEN
    words = _words(label)
    kind = next((kind for kind, rule in _RULES if rule.search(words)), Kind.UNKNOWN)
    is_one_name = bool(words) and _words(label.split()[-1]) == words
    if is_one_name and kind is Kind.TOKEN and not re.fullmatch(_EVERYDAY_WORDS, words):
        return Kind.KEY
    return Kind.TOKEN if is_one_name and kind is Kind.DOUBTFUL and words.endswith(" pass") else kind


def _all_words(text: str) -> str:
    english = _FOREIGN.sub(lambda found: f" {list(_TRANSLATIONS)[(found.lastindex or 1) - 1]} ", text)
    return " ".join(_WORD.findall(english)).lower()


def _words(label: str) -> str:
    return _TRAILER.sub("", _all_words(re.sub(r"%[0-9A-Fa-f]{2}| \([^()]*\)", " ", label)))
