import ast
import io
import tokenize
from urllib.parse import urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from repld_gist import GistError
from repld_gist.fetching.address import is_allowed, parse_address
from repld_gist.fetching.stamp import stamp

SHA = "0123456789" * 4
API = "https://api.github.com/gists/"
RAW = "https://gist.githubusercontent.com/ada/abc123/raw"
quick = settings(max_examples=300, derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("text", "url"),
    [
        (" abc123\n", API + "abc123"),
        ("1", API + "1"),
        ("gist.github.com/abc123", API + "abc123"),
        ("https://GIST.github.com/ada/abc123/", API + "abc123"),
        ("https://gist.github.com/face/abc123.git", API + "abc123"),
        ("https://gist.github.com/ada/abc123?permalink_comment_id=1#file-a-py", API + "abc123"),
        (f"https://gist.github.com/ada/abc123/{SHA}", f"{API}abc123/{SHA}"),
        (f"https://gist.github.com/abc123/{SHA}", f"{API}abc123/{SHA}"),
        (RAW + "/", RAW),
        (f"{RAW}/{SHA}/my%20app.py?x=1", f"{RAW}/{SHA}/my%20app.py"),
    ],
)
def test_the_forms_that_people_paste(text, url):
    assert parse_address(text).url == url


@pytest.mark.parametrize(
    "text",
    [
        "",
        "weather",
        "http://gist.github.com/abc123",
        "https://gist.github.com.example.invalid/abc123",
        "https://gist.github.com@example.invalid/abc123",
        "https://gist.github.com:8443/abc123",
        "https://github.com/ada/abc123",
        "https://raw.githubusercontent.com/ada/abc123/raw/a.py",
        "https://gist.github.com/someone",
        "https://[gist.github.com/abc123",
        "file:///abc123",
        RAW + "/../../a.py",
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(GistError, match="not a GitHub gist"):
        parse_address(text)


pieces = st.sampled_from([*"/.@:#?\\\n %", "..", "ada", "abc123", SHA, "raw", "a.py", "%0A", "coding:cp037", "\ud800"])
starts = st.sampled_from(["", "https://", "gist.github.com", "https://gist.github.com/", RAW, RAW + "/"])


@quick
@given(starts, st.lists(pieces | st.text(max_size=2), max_size=6))
def test_any_text_is_refused_or_stays_on_github_and_is_only_a_comment(start, rest):
    try:
        address = parse_address(start + "".join(rest))
    except GistError:
        return
    assert is_allowed(address.url)
    assert urlsplit(address.url).netloc in ("api.github.com", "gist.githubusercontent.com")
    assert parse_address(address.source).url == address.url
    assert ast.unparse(ast.parse(stamp("é".encode(), address.source))) == "é"


@quick
@given(
    st.sampled_from([b"", b"\xef\xbb\xbf"]),
    st.lists(st.sampled_from([b"#!/bin/python", b"# coding: latin-1", b"", b"# a", b'"""\xc3\xa9"""']), max_size=4),
    st.sampled_from([b"\n", b"\r\n"]),
)
def test_a_stamp_changes_nothing_that_python_or_a_shell_reads(mark, lines, newline):
    def meaning(data):
        try:
            encoding = tokenize.detect_encoding(io.BytesIO(data).readline)[0]
            return encoding, ast.dump(ast.parse(data)), data.startswith(b"#!")
        except SyntaxError as error:
            return error.msg

    data = mark + newline.join(lines)
    stamped = stamp(data, RAW)
    assert meaning(stamped) == meaning(data)
    assert stamped.replace(f"# source: {RAW}".encode() + (newline if lines[1:] else b"\n"), b"").strip() == data.strip()
    assert RAW.encode() in stamped
