"""Finds secrets in running text: an address, a log line, a page's words, or a body of any format."""

from __future__ import annotations

import re
from collections.abc import Iterator
from urllib.parse import unquote

from repld_kernel.masking.labels import STEMS, Kind, is_secret_name, kind_of
from repld_kernel.masking.shapes import MASK, Span, fits, is_dense, is_odd, is_random, shaped_spans

_NESTED_ADDRESSES = 3
# A value is judged by its start, or a long run of labels would take quadratic time.
_JUDGED_CHARS = 100

_STEM = re.compile(rf"(?:{STEMS})[\w.\[\]-]{{0,40}}+")
_LOWER_CASE = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz")
# Matched against the reversed text: the start of a stem's name, and up to two words before that.
_LABEL_START = re.compile(r"([\w.\[\]-]*+)(?: [\w-]++){0,2}")
_ASSIGNS = re.compile(r"""((?: [\w()-]{1,20}+){0,4}?)\\?["']?\]? {0,3}(?:[=-]>|:=|[:=]|>(?=[^<]{1,2000}</))\s{0,20}+""")
_FOLLOWS = re.compile(r"""(?: is| was|["']?,)?\s{1,20}+""")
_VALUE = re.compile(
    r"""\\"(.*?)(?:\\"|$)|b?"((?:[^"\\]|\\.)*+)|b?'((?:[^'\\]|\\.)*+)|\[([^\]]*+)|((?:[^\s&"'<>{};,\\]|[;,](?=\w))++)"""
)
_BARE = 5  # the group of a value that has no quotes or brackets
_REST_OF_LINE = re.compile(r"""(?!["'\\\[{])((?:="[^"\r\n]*+"|[^\r\n"'])+)""")
_GROUPS = re.compile(r"(\d{3,}(?:[ -]\d{3,})+|(?=[a-z ]{0,18}\d)[a-z\d]{4}(?: [a-z\d]{4}){3,})(?![\w-])")
_EXPRESSION = re.compile(r"[A-Za-z_][A-Za-z_.]*[(\[]|(?:self|this|process|settings|config|args)\.|await$|new$")
_SENTENCE = re.compile(r"[^\W\d_][a-z]*(?: [^\W\d_]+| \d{1,3}){2}|[A-Za-z]+ [a-z]+\.?$")
_NAMED_FIELD = re.compile(
    r"""(?:name=|type=(?=.password))["']([\w.\[\]-]{1,80})["']"""
    r"""(?:[^<>]{0,200}? (?:value|content)=(?:"([^"]+)|'([^']+))|\r\n\r\n([^\r\n]+))"""
)
_FURTHER_ON = re.compile(r"[\w ,.'!()-]{0,80}?:?\s([\w+/=-]{24,200}+)(?![^\s.,])")
_SIGN_IN_CODE = re.compile(
    r"(?i)\bcode:? (\d{4,8})(?= to (?:sign|log|verify|confirm))|\b(\d{4,8}) is your [\w ]{0,30}code"
)
_ENCODED = re.compile(r"""(?<![^\s&"'<>])[^\s&"'<>%]*+%[^\s&"'<>]++""")
_CHARACTER = re.compile(r"%[0-9A-Fa-f]{2}|.", re.DOTALL)


def mask_text(text: str) -> str:
    """`text` with `***` for each secret in it, and otherwise as it was."""
    return MASK if fits(text, Kind.UNKNOWN) else mask_within(text)


def mask_address(url: str) -> str:
    """An address without its password, and without the secrets in its query and fragment, however deeply encoded."""
    return mask_within(url)


def looks_secret(text: str) -> bool:
    """Whether `text` is or holds a secret, going by nothing but itself."""
    return mask_text(text) != text


def mask_within(text: str) -> str:
    pieces, position = [], 0
    for start, end in sorted(span for span in _spans(text, _NESTED_ADDRESSES) if span[0] < span[1]):
        if position <= start:
            pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def _spans(text: str, depth: int) -> Iterator[Span]:
    yield from shaped_spans(text)
    yield from _labelled_spans(text)
    yield from (code.span(code.lastindex or 0) for code in _SIGN_IN_CODE.finditer(text))
    for field in _NAMED_FIELD.finditer(text):
        if (kind := kind_of(field[1])) is not Kind.UNKNOWN and fits(field[field.lastindex or 0], kind):
            yield field.span(field.lastindex or 0)
    if depth and "%" in text:
        for run in _ENCODED.finditer(text):
            # Latin-1 gives one character for each escape, so that places in the two texts correspond.
            decoded = unquote(run[0], "latin-1")
            if decoded != run[0] and (inside := list(_spans(decoded, depth - 1))):
                places = [each.start() for each in _CHARACTER.finditer(text, *run.span())] + [run.end()]
                yield from ((places[start], places[end]) for start, end in inside)


def _labelled_spans(text: str) -> Iterator[Span]:
    masked_to = 0
    for stem in _STEM.finditer(text.translate(_LOWER_CASE)):
        if stem.start() >= masked_to and (span := _after_label(text, *stem.span())):
            masked_to = span[1]
            yield span


def _after_label(text: str, stem: int, end: int) -> Span | None:
    """The secret that belongs to the name around a stem."""
    before = _LABEL_START.match(text[max(stem - 60, 0) : stem][::-1])
    assert before
    start = stem - len(before[1])
    name, phrase, lead = text[start:end], text[stem - len(before[0]) : end], text[start - 1 : start]
    is_in_path = lead == ":" == text[end : end + 1]  # `aws:secret:db`
    if not is_in_path and (sign := _ASSIGNS.match(text, end)):
        in_query = lead in ("?", "&", "#") and sign[0] == "="
        if span := _assigned(text, sign, name + sign[1], _kind(name + sign[1], phrase + sign[1]), in_query):
            return span
    if (gap := _FOLLOWS.match(text, end)) and (span := _following(text, gap.end(), _kind(name, phrase))):
        return span
    # "Copy your token now, since it is shown only once: …"
    is_label = name.lower() == "key" or is_secret_name(name) or is_secret_name(phrase)
    later = _FURTHER_ON.match(text, end) if is_label else None
    return later.span(1) if later and is_dense(later[1]) else None


def _kind(name: str, phrase: str) -> Kind:
    """The words before a name count only where the name leaves a doubt: "API key", "public key"."""
    kind = kind_of(name)
    return kind_of(phrase) if kind in (Kind.DOUBTFUL, Kind.UNKNOWN, Kind.TOKEN) else kind


def _assigned(text: str, sign: re.Match[str], name: str, kind: Kind, in_query: bool) -> Span | None:
    """The secret after `name:` or `name=`."""
    if kind in (Kind.UNKNOWN, Kind.PUBLIC):
        return None
    start = sign.end()
    if sign[0].rstrip() == "=" != sign[0]:  # `token= next=1` has none
        return _following(text, start, kind)
    is_header = ":" in sign[0] and name.lower().endswith(("cookie", "authorization"))
    if is_header and (line := _REST_OF_LINE.match(text, start, start + _JUDGED_CHARS)):
        return _whole(line) if "=" in line[0] or fits(line[0], Kind.TOKEN) else None
    if not (value := _value_at(text, start)):
        return None
    if in_query:
        return _whole(value) if fits(value[0], Kind.KEY if kind is Kind.TOKEN else kind) else None
    if value.lastindex == _BARE:  # it may be the start of a sentence or of some code
        is_prose = "=" not in sign[0] and _SENTENCE.match(text, start)
        if is_prose or _EXPRESSION.match(value[0]) or value[0].rstrip(")") == name:
            return None
    return _whole(value) if fits(text[slice(*_trimmed(value))], kind) else None


def _following(text: str, start: int, kind: Kind) -> Span | None:
    """The secret after a label and a space. Most words are followed by another, so it has to look like one."""
    if kind in (Kind.UNKNOWN, Kind.PUBLIC):
        return None
    value = _value_at(text, start)
    if not value or _EXPRESSION.match(value[0]):
        return None
    word = text[slice(*_trimmed(value))]
    if kind is Kind.CODE:
        stands_out = len(word) > 3 and not word.isalpha()
    elif kind is Kind.DOUBTFUL:
        stands_out = is_random(word)
    elif kind is Kind.PASSWORD and value[0].startswith("'") and text[start - 9 : start] == "PASSWORD ":  # SQL
        stands_out = True
    else:
        stands_out = is_odd(word) and " " not in word and "=" not in word.rstrip("=")
    return _whole(value) if stands_out and fits(word, kind) else None


def _value_at(text: str, start: int) -> re.Match[str] | None:
    end = start + _JUDGED_CHARS
    return _GROUPS.match(text, start, end) or _VALUE.match(text, start, end)


def _whole(start_of_value: re.Match[str]) -> Span:
    return _trimmed(start_of_value.re.match(start_of_value.string, start_of_value.pos) or start_of_value)


def _trimmed(value: re.Match[str]) -> Span:
    """A bare value ends before the punctuation of its sentence."""
    start, end = value.span(value.lastindex or 0)
    return (start, start + len(value[0].rstrip(".)]:"))) if value.lastindex == _BARE else (start, end)
