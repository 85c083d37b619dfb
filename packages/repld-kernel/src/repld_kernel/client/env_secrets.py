"""Picks the secrets out of an `env-file`. The launcher does it, so that a kernel need not load `masking`."""

from __future__ import annotations

import os
import re
from urllib.parse import unquote

from repld_kernel import masking

# Masking a word that output is full of would garble it, and so give the word away.
_STOCK_WORDS = re.compile(
    r"(?i)postgres(ql)?|mysql|redis|mongo(db)?|minio(admin)?|admin|root|guest|user|pass(word)?|secret|token|changeme"
    r"|default|example|dummy|demo|local|debug|dev(elopment)?|test(ing)?|1234(5|56)?"
)
_KEY_LINE_CHARS = 32


def secrets_among(variables: dict[str, str], project: str) -> list[str]:
    """Those in the file's values, and in this process's own that override them."""
    pairs = {*variables.items(), *((name, os.environ[name]) for name in variables.keys() & os.environ.keys())}
    found: set[str] = set()
    harmless: set[str] = set()
    for name, value in pairs:
        is_path = os.sep in value and os.path.exists(os.path.join(project, os.path.expanduser(value)))
        hidden = [] if is_path else _hidden_in(value, name) + _hidden_in(value, "")
        (found if hidden else harmless).update(hidden or [value])
    # A program decodes the password in a URL, and the line breaks of a key in JSON.
    found |= {unquote(each) for each in found}
    found |= {line for each in found for line in re.split(r"\s|\\n", each) if len(line) >= _KEY_LINE_CHARS}
    return sorted(each for each in found - harmless if not _STOCK_WORDS.fullmatch(each))


def _hidden_in(value: str, name: str) -> list[str]:
    if (masked := masking.mask(value, name)) == value:
        return []
    parts = re.fullmatch("(.*?)".join(map(re.escape, masked.split(masking.MASK))), value, re.DOTALL)
    return list(parts.groups()) if parts else [value]
