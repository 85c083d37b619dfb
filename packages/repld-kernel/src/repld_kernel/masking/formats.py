"""Formats in which a secret has a known look or a known place, whatever its label."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from repld_kernel.masking.shapes import PLACEHOLDER, Span, is_odd, is_random

PRIVATE_JWK_FIELDS = ("d", "p", "q", "dp", "dq", "qi", "k")


def passes_luhn(number: str) -> bool:
    digits = [int(each) for each in reversed(number) if each.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * each, 10)) for each in digits[1::2])) % 10 == 0


def _is_filled_in(value: str) -> bool:
    return not PLACEHOLDER.fullmatch(value)


_ARGUMENT = r"""(?:"([^"\n]+)|'([^'\n]+)|([^\s"'-][^\s"']*))"""
_SHORT_CODE = r"(\d{4,8}|\d{2,4}(?:[ -]\d{2,4}){1,2})(?![\w-]|[.,:/]\d)"
_SIGNING_IN = (
    r"(?:sign|log)(?:g?ing)?[ -]?(?:in|on|up)|verif|confirm|authenticat|one.time|(?:not|never|n.t) share|reset your"
)

# In each pattern, the last group that matched is the secret, if it passes the test. A slow pattern is followed by
# clues, of which every match holds one in lower case.
_FORMATS: list[tuple[str, Callable[[str], bool], *tuple[str, ...]]] = [
    # Keys that say who issued them, or what they are.
    (
        r"(?<![\w-])(eyJ[\w-]{8,}+\.[\w-]*+\.[\w.-]*[\w-]|(?:ya29|SG|hv[sb]|dp\.[a-z]{2})\.[\w.-]{24,}[\w-]"
        r"|(?:sk-|[sr]k_|gh[pousr]_|github_pat_|gl(?:pat|rt|dt|sa)[-_]|xox[a-z]-|xapp-|whsec_|hf_|npm_|pypi-|gsk_|xai-"
        r"|r8_|pplx-|do[opr]_v1_|shp(?:at|ss|ca|pa)_|ntn_|sbp_|tskey-|sntry[su]_|PMAK-|NRAK-|dapi|ATATT|figd_|xkeysib-"
        r"|rubygems_|pul-|pat-[a-z]{2}\d-|key-(?=[0-9a-f]{32})|sq0(?:atp|csp)-|GOCSPX-|AIza|AGE-SECRET-KEY-"
        r"|(?!pk_|pub)(?:[a-z]{2,12}_)?(?:live|secret|sk|pat|api|token)_(?=(?:\w{1,12}_)?[^\W_]{20}))[\w-]{20,}+)"
        r"|(?:\b|(?<=bot))\d{8,10}:(AA[\w-]{30,})"
        r"|\b(?:[Bb]earer|Basic) ([\w.~+/-]{7,}[\w=]=?)",
        is_odd,
    ),
    (r"\b(A[KS]IA[A-Z0-9]{16})\b", bool),
    # Private keys, and the hashes of passwords.
    (
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?:\s|\\[rn])*+"
        r"((?:[\w\s+/=:,.\\]|-(?!--))+)(?<!\s)(?<!\\n)(?<!\\)",
        bool,
    ),
    (rf"""["'](?:{"|".join(PRIVATE_JWK_FIELDS)})\\?["']: ?\\?["']([\w-]{{43,}})""", is_random),
    (r"(?:\$(?:2[aby]|[156y]|apr1)|\b(?:argon2|pbkdf2|scrypt)[\w:-]{0,20})\$([\w$./+=,-]{24,})", is_odd),
    (
        r"(?i:(?:seed|recovery|backup) (?:phrase|words)|mnemonic)(?: is)?\W{1,4}((?:[a-z]{3,8}\s){11,23}[a-z]{3,8})\b",
        bool,
    ),
    # Links that let their holder in.
    (
        r"/(?:services/T\w++/B\w++/|webhooks/\d++/|private-|v\d/(?=[^\W_]{32})"
        r"|[\w-]{0,12}?(?:reset|invit|verif|confirm|magic|activat|unlock|secret|hook|key)[\w-]{0,12}+(?:/\w{1,8})?/)"
        r"([\w:-]{20,})|://([\w-]{20,}+)(?=(?::[\w-]*+)?@)",
        is_random,
    ),
    # A password after its user: in an address, a connection string, a call or a file of logins.
    (
        r"""://[^\s/:@]*+:([^\s/"'<>]{1,200})@"""
        r"""|(?<![^\s"'=])(?!mailto|sips?:|xmpp)\w++:([^\s/@"']{1,200})@(?!sha\d)(?:tcp\(|unix\(|[\w.-]++[:/]\w)"""
        r"""|(?:thin:|oci:|sqlplus )\w++/([^\s@]{1,200})@"""
        r"""|(?i:auth|log_?in|authenticate|credentials?) ?[=:]? ?\(["'][^"'\s]{1,80}["'], ?["']([^"'\n]+)"""
        r"""|\b(?i:log-?in|credentials): \S++ / (\S+)|\becho (\S+) ?\| ?sudo -S"""
        r"""|\bWIFI:\S{0,200}?P:((?:[^;\\]|\\.)+)| -U \w++%(\S+)|-SecureString ["']([^"'\n]+)"""
        r"""|\bmachine \S++\s++login \S++\s++password (\S+)""",
        _is_filled_in,
        *("@", "(", " / ", " -", "wifi:", "-securestring", "machine "),
    ),
    # A password in a command.
    (
        r"""(?:\b(?:curl|http)\b[^\n]{0,200}? (?:-[uUa]|--user|--auth)[ =]?["']?[^\s:]{1,80}:(?!//)"""
        r"""|\b(?:mysql\w*|mariadb\S*|7z|(?:un)?rar)\b[^\n|;&]{0,200}? -p"""
        r"""|\b(?:login|mongo\w*)\b[^\n|;&]{0,80}? -p |\bsshpass -p ?"""
        r"""|\b(?:sqlcmd|bcp|(?:un)?zip|mosquitto_\w+|ipmitool)\b[^\n|;&]{0,200}? -P ?"""
        r"""|\bredis-cli\b[^\n|;&]{0,200}? -a |\bldap\w+[^\n|;&]{0,200}? -w | -pass(?:in|out)? pass:"""
        r"""|\bhtpasswd -\w*b\w* \S++ \S++ |\bsnmp\S*+ (?:community |[^\n]{0,40}?-c )"""
        rf"""|(?i:\bidentified (?:with \w+ )?by )(?=["'])){_ARGUMENT}""",
        _is_filled_in,
        *(" -", "snmp", "identified "),
    ),
    # A one-time code in the message that brings it.
    (
        rf"(?i)\b(?:code(?: is)?:?|enter|use) {_SHORT_CODE}(?=[^\n]{{0,60}}?(?:{_SIGNING_IN}))"
        rf"|(?:{_SIGNING_IN})[^\n]{{0,60}}?\b(?<!status )(?<!error )(?<!exit )(?<!with )"
        rf"code(?: is:?|:)?\s{{1,4}}{_SHORT_CODE}"
        rf"|\b(?:enter|your) [\w ]{{0,20}}code [\w ]{{0,40}}:\s{{1,4}}{_SHORT_CODE}"
        r"|(?<![\w-] )\bcode[\"']?[=:] ?[\"']?(\d{6})\b"
        r"|\byour (?:\w+ ){1,3}code is:? ((?=[A-Z]*\d)[A-Z\d]{4,8}|\d{3} \d{3})\b"
        rf"|\b{_SHORT_CODE} is (?:your|the) [\w -]{{0,30}}(?:code|otp|pin|password)\b",
        bool,
        *("code", "enter ", "use ", " is your ", " is the "),
    ),
    # A card's number, written in groups.
    (r"(?<![\w.-])(?<!\d )([2-6]\d{3}[ -](?:\d{4}[ -]\d{4}[ -]\d{4}|\d{6}[ -]\d{5}))(?![\w-]| \d{4})", passes_luhn),
]
_COMPILED = [(re.compile(pattern, re.ASCII), test, clues) for pattern, test, *clues in _FORMATS]


def format_spans(text: str) -> Iterator[Span]:
    holds = text.lower().__contains__
    for pattern, test, clues in _COMPILED:
        if clues and not any(map(holds, clues)):
            continue
        for found in pattern.finditer(text):
            if test(found[secret := found.lastindex or 0]):
                yield found.span(secret)
