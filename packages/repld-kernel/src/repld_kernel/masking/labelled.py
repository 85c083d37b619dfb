"""Finds the secrets that stand after their labels in running text: `token=…`, "Your password is …"."""

from __future__ import annotations

import re
from collections.abc import Iterator

from repld_kernel.masking.labels import STEMS, Kind, introduces_an_id, kind_of
from repld_kernel.masking.shapes import Span, fits, is_odd, is_random, is_remark

# A value is judged by its start, or a long run of labels would take quadratic time.
_JUDGED_CHARS = 100

_STEM = re.compile(rf"(?:{STEMS})[\w.\[\]-]{{0,40}}+")
# Matched against the reversed text: the start of a stem's name, and up to two words before that.
_LABEL_START = re.compile(r"([\w.\[\]-]*+)(?: [\w-]++){0,2}")
_ASSIGNS = re.compile(
    r"""((?: [\w()-]{1,20}+){0,4}?)\\?["']?\]?(?:"""
    r""": [A-Za-z][\w\[\] |]{0,30} = (?=["'])"""  # after a type
    r"""|,?\s{1,20}+\\?["']?(?i:value)\\?["']? ?[:=]"""  # the label was the value of a "name"
    r"""|(?: [\w:]++="[^"<>]{0,200}+"){0,4}>(?=[^<]{1,2000}</)"""  # an XML element
    r"""| {0,3}(?:[=-]>|:=|: [|>]-?(?=\r?\n)|[:=\uff1a]))\s{0,20}+(?:(?<=\s)(?:[-*]|1[.)]) )?"""
)
_FOLLOWS = re.compile(
    r"""( is| was| ist| lautet| est| es| (?:has been |was )?(?:(?:re)?set |changed )?to| \||["']?,)?\s{1,20}+"""
)
_VALUE = re.compile(
    r"""\\"(.*?)(?:\\"|$)|b?"((?:[^"\\]|\\.)*+)|b?'((?:[^'\\]|\\.)*+)|\[([^\]]*+)"""
    r"""|((?:[^\s&"'<>{};,\\]|[;,&](?=[\w!#$%*@^])(?![\w%.\[\]-]++[=:]))++)"""
)
# As in `input("Password: ")`, where the quote after the label opens nothing.
_END_OF_PROMPT = re.compile(r"""["'](?:\)++(?![^\s.,;:])|,\s|\r?\n)""")
_BARE = 5  # the group of a value that has no quotes or brackets
_REST_OF_LINE = re.compile(r"""(?!["'\\\[{])((?:="[^"\r\n]*+"|[^\r\n"'])+)""")
_GROUPS = re.compile(r"(\d{3,}(?:[ -]\d{2,})+|(?=[A-Za-z ]{0,38}\d)[^\W_]{4}(?: [^\W_]{4}){3,})(?![\w-])")
_PASSPHRASE = re.compile(r"([^\W_]+(?: [^\W_]+)+)(?=[.!]?(?:$|[\r\n]))")
_EXPRESSION = re.compile(r"[A-Za-z_][A-Za-z_.]*[(\[]|(?:self|this|process|settings|config|args)\.|await$|new$")
_SENTENCE = re.compile(r"[^\W\d_][a-z]*(?: [^\W\d_]+| \d{1,3}){2}|[A-Za-z]+ [a-z]+\.?$")
_LAST_WORD = re.compile(r"[^\W\d_]{4,}+(?<!ed)(?<!ing)(?<!ble)(?=[.!]?(?:$|[\r\n])|\. )")
_NAMED_FIELD = re.compile(
    r"""(?:name=|type=(?=.password))["']([\w.\[\]-]{1,80})["']"""
    r"""(?:[^<>]{0,200}? (?:value|content)=(?:"([^"]+)|'([^']+))|\r\n\r\n([^\r\n]+))"""
)
_MADE_UP = re.compile(r"""(?<![^\s"'`])(?=[^\s"'`]*?[\d!#$%&*^][^\s"'`]|[^\s"'`]*?\d)(?=\S*[A-Za-z]{2})[^\s"'`]{6,}+""")
_OTHER_FIELD = re.compile(r"""[\n=&;{}<]|\w["']:|\. |(?:as|from|by) $""")
_ORDINARY = re.compile(r"[\w.+-]+@[\w.-]+\.[a-z]+\W?|.*(?:[/=]|\w\(\)|\$\{|\*{3}).*|\$\w+|\d+-?[a-z]+\W?|.*:")
_NEXT_IN_LIST = re.compile(r"[\s,]++(?:[-*] |\d\d?[.)] )?")


def labelled_spans(text: str) -> Iterator[Span]:
    masked_to = 0
    # Only "İ" grows in lower case, which would shift every place after it.
    for stem in _STEM.finditer(text.replace("İ", "I").lower()):
        if stem.start() >= masked_to and (span := _after_label(text, *stem.span())):
            for each in _with_the_like(text, span) if stem[0].endswith("s") else [span]:
                masked_to = each[1]
                yield each
    for field in _NAMED_FIELD.finditer(text):
        if fits(field[value := field.lastindex or 0], kind_of(field[1])):
            yield field.span(value)


def _with_the_like(text: str, span: Span) -> Iterator[Span]:
    """A plural label, such as "Backup codes", heads a list of values that are as long as its first."""
    length = span[1] - span[0]
    yield span
    while (gap := _NEXT_IN_LIST.match(text, span[1])) and (value := _value_at(text, gap.end())):
        span = _whole(value)
        if not 0 < length == span[1] - span[0] or text[slice(*span)].isalpha():
            return
        yield span


def _after_label(text: str, stem: int, end: int) -> Span | None:
    """The secret that belongs to the name around a stem."""
    before = _LABEL_START.match(text[max(stem - 60, 0) : stem][::-1])
    assert before
    start = stem - len(before[1])
    name, phrase, lead = text[start:end], text[stem - len(before[0]) : end], text[start - 1 : start]
    is_in_path = lead == ":" == text[end : end + 1]  # `aws:secret:db`
    is_in_slice = text.count("[", stem, end) > text.count("]", stem, end)  # `token[1:-1]`
    if not (is_in_path or is_in_slice) and (sign := _ASSIGNS.match(text, end)):
        in_query = lead in ("?", "&", "#") and sign[0] == "="
        label = name if sign[0] == "=" else _label(name + sign[1], phrase + sign[1])
        if span := _assigned(text, sign, label, in_query):
            return span
    label = _label(name, phrase)
    if (gap := _FOLLOWS.match(text, end)) and (span := _following(text, gap.end(), label, gap[1] or "")):
        return span
    return _password_further_on(text, end) if _is_password(label) else None


def _password_further_on(text: str, start: int) -> Span | None:
    """The first word that looks made up, as in "The password for the guest network is …" or `fill("#password", …)`."""
    for word in _MADE_UP.finditer(text, start, start + _JUDGED_CHARS):
        between = text[start : word.start()]
        if _OTHER_FIELD.search(between) or introduces_an_id(between):
            return None
        if not _ORDINARY.fullmatch(word[0]):
            return word.span()
    return None


def _label(name: str, phrase: str) -> str:
    """The words before a name count only where the name leaves a doubt: "API key", "public key", "bus pass"."""
    is_clear = kind_of(name) not in (Kind.DOUBTFUL, Kind.UNKNOWN, Kind.TOKEN) and name != "pass"
    return name if is_clear or name.startswith("--") else phrase


def _assigned(text: str, sign: re.Match[str], label: str, in_query: bool) -> Span | None:
    """The secret after `label:` or `label=`."""
    start, kind = sign.end(), kind_of(label)
    if kind in (Kind.UNKNOWN, Kind.PUBLIC):
        return None
    if sign[0].rstrip() == "=" != sign[0]:  # `token= next=1` has none
        return _following(text, start, label, "")
    is_header = ":" in sign[0] and label.lower().endswith(("cookie", "authorization"))
    if is_header and (line := _REST_OF_LINE.match(text, start, start + _JUDGED_CHARS)):
        return _whole(line) if "=" in line[0] or fits(line[0], Kind.TOKEN) else None
    if not (value := _value_at(text, start)) or (label.lower() == "accesskey" and len(value[0]) == 2):  # HTML's
        return None
    if in_query:
        return _whole(value) if fits(value[0], Kind.KEY if kind is Kind.TOKEN else kind) else None
    if value.lastindex == _BARE:  # it may be the start of a sentence or of some code
        if _is_password(label) and (words := _PASSPHRASE.match(text, start, start + _JUDGED_CHARS)):
            return words.span() if fits(words[0], kind) and not is_remark(words[0]) else None
        is_prose = "=" not in sign[0] and _SENTENCE.match(text, start)
        if is_prose or _EXPRESSION.match(value[0]) or value[0].rstrip(")") == label.split()[-1]:
            return None
    return _whole(value) if fits(text[slice(*_trimmed(value))], kind) else None


def _following(text: str, start: int, label: str, verb: str) -> Span | None:
    """The secret after a label and a space. Most words are followed by another, so it has to look like one."""
    kind = kind_of(label)
    value = None if kind in (Kind.UNKNOWN, Kind.PUBLIC) else _value_at(text, start)
    if not value or _EXPRESSION.match(value[0]):
        return None
    word = text[slice(*_trimmed(value))]
    if kind is Kind.CODE:
        stands_out = len(word) > 3 and not word.isalpha()
    elif kind is Kind.DOUBTFUL:
        stands_out = is_random(word)
    elif is_odd(word) and " " not in word and "=" not in word.rstrip("="):
        stands_out = True
    elif label.startswith("--"):  # but not as in a command's help: "--password PASSWORD", "--password to give one"
        stands_out = not (word.startswith("-") or word.isupper() or _SENTENCE.match(text, start))
    else:
        is_quoted = value[0].startswith(("'", '"')) and not verb.endswith(",")
        stands_out = _is_password(label) and (is_quoted or (verb == " is" and bool(_LAST_WORD.match(text, start))))
    return _whole(value) if stands_out and fits(word, kind) else None


def _is_password(label: str) -> bool:
    """A "secret" is also an everyday word, which any other may follow."""
    return kind_of(label) is Kind.PASSWORD and "secret" not in label.lower()


def _value_at(text: str, start: int) -> re.Match[str] | None:
    if _END_OF_PROMPT.match(text, start):
        return None
    end = start + _JUDGED_CHARS
    return _GROUPS.match(text, start, end) or _VALUE.match(text, start, end)


def _whole(start_of_value: re.Match[str]) -> Span:
    return _trimmed(start_of_value.re.match(start_of_value.string, start_of_value.pos) or start_of_value)


def _trimmed(value: re.Match[str]) -> Span:
    """A bare value ends before the punctuation of its sentence."""
    start, end = value.span(value.lastindex or 0)
    return (start, start + len(value[0].rstrip(".)]:"))) if value.lastindex == _BARE else (start, end)
