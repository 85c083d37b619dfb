import base64
import os
import time

import pytest

from repld_gist import GistError
from repld_gist.fetching import fetch
from repld_gist.fetching.github import FILE_BYTES

API = "https://api.github.com/gists/abc123"
RAW = "https://gist.githubusercontent.com/ada/abc123/raw/a.py"
STAMP = b"# source: https://gist.github.com/abc123\n"


@pytest.fixture
def get(github, tmp_path):
    """Fetches, and gives all that is then in the folder."""

    def get(address="abc123", **options):
        fetch(address, tmp_path, transport=github.transport, **options)
        return {path.name: path.read_bytes() for path in (tmp_path / "gists").iterdir()}

    return get


def test_python_files_are_copied_and_stamped_but_not_run(github, get, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    encoded = {"content": base64.encodebytes(b"b = 1").decode(), "encoding": "base64"}
    github.gist({"my-app.py": code, "_b.py": encoded, "README.md": "", "gone.py": None, "c.py": "#coding:latin-1\n'é'"})
    assert get() == {
        "my_app.py": STAMP + code.encode(),
        "_b.py": STAMP + b"b = 1",
        "c.py": b"#coding:latin-1\n" + STAMP + b"'\xe9'",
    }
    assert not (tmp_path / "ran").exists()


def test_a_byte_order_mark_stays_first(github, get):
    github.gist({"a.py": "\ufeffx = 1"})
    assert get() == {"a.py": b"\xef\xbb\xbf" + STAMP + b"x = 1"}


def test_a_truncated_file_is_read_whole_and_the_token_goes_only_to_the_api(github, get):
    github.reply(API, status=301, Location="/gists/def456")
    github.gist({"a.py": {"content": "x", "truncated": True, "raw_url": RAW}}, "https://api.github.com/gists/def456")
    github.reply(RAW, b"x = 1")
    assert get(token="secret") == {"a.py": STAMP + b"x = 1"}
    assert [headers["Authorization"] for headers in github.requests.values()] == ["Bearer secret"] * 2 + [None]
    assert github.requests[API]["X-GitHub-Api-Version"] == "2026-03-10"
    assert github.requests[API]["User-Agent"] == "repld-gist"


def test_a_raw_url_needs_a_name_unless_it_has_one(github, get):
    bare = RAW.removesuffix("/a.py")
    for url in (RAW, bare):
        github.reply(url, b"x = 1")
    with pytest.raises(GistError, match="--name"):
        get(bare)
    get(bare, name="b.py")
    assert get(RAW) == {"a.py": f"# source: {RAW}\nx = 1".encode(), "b.py": f"# source: {bare}\nx = 1".encode()}


def test_name_is_for_the_only_public_file_or_the_one_that_the_link_points_at(github, get):
    github.gist({"main.py": "", "_b.py": ""})
    assert get(name="weather").keys() == {"weather.py", "_b.py"}
    github.gist({"My App.py": "", "c.py": ""})
    with pytest.raises(GistError, match="could mean any of"):
        get(name="d")
    assert get("gist.github.com/abc123#file-my-app-py-L3-L5", name="d").keys() == {
        "weather.py",
        "_b.py",
        "c.py",
        "d.py",
    }


def test_with_no_project_it_is_global(github, tmp_path):
    github.gist({"a.py": ""})
    assert fetch("abc123", None, transport=github.transport) == [tmp_path / "home/.repld/gists/a.py"]


def test_nothing_is_overwritten_without_force(github, get, tmp_path):
    github.gist({"b.py": "old"})
    get()
    github.gist({"a.py": "", "b.py": "new"})
    with pytest.raises(GistError, match=r"already has b\.py.*--force"):
        get()
    assert os.listdir(tmp_path / "gists") == ["b.py"]
    assert get(force=True) == {"a.py": STAMP, "b.py": STAMP + b"new"}


def test_no_gist_is_hidden_without_force(github, get, tmp_path):
    github.gist({"_http.py": ""})
    fetch("abc123", None, transport=github.transport)
    with pytest.raises(GistError, match=r"would hide the global gist .*_http\.py"):
        get()
    assert get(force=True) == {"_http.py": STAMP}


def test_a_failed_write_undoes_the_earlier_ones(github, get, tmp_path):
    (tmp_path / "gists/c.py").mkdir(parents=True)
    (tmp_path / "gists/a.py").write_text("mine")
    github.gist({"a.py": "", "b.py": "", "c.py": ""})
    with pytest.raises(GistError, match="Nothing was changed"):
        get(force=True)
    assert sorted(os.listdir(tmp_path / "gists")) == ["a.py", "c.py"]
    assert (tmp_path / "gists/a.py").read_text() == "mine"


def test_force_replaces_a_symlink_and_not_its_target(github, get, tmp_path):
    (tmp_path / "gists").mkdir()
    (tmp_path / "other.txt").write_text("mine")
    (tmp_path / "gists/a.py").symlink_to(tmp_path / "other.txt")
    github.gist({"a.py": ""})
    assert get(force=True) == {"a.py": STAMP}
    assert (tmp_path / "other.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "file", "message"),
    [
        *((name, "", "not safe") for name in ("../up.py", "/root.py", "a\\b.py", ".hidden.py", "a\n.py", "-r.py")),
        ("json.py", "", "standard library"),
        ("__init__.py", "", "special meaning"),
        ("sitecustomize.py", "", "special meaning"),
        ("GOOD.py", "", "Two of the gist's files"),
        ("a.py", {"size": FILE_BYTES + 1, "truncated": True, "raw_url": RAW}, "limit of 2 MB"),
        ("a.py", {"content": "#" * (FILE_BYTES + 1)}, "limit of 2 MB"),
        ("a.py", {"raw_url": RAW}, "404"),
        ("a.py", {"raw_url": "https://example.invalid/a.py"}, "not a gist's origin"),
        ("a.py", {"truncated": True, "content": "x"}, "did not send"),
        ("a.py", {"content": "?", "encoding": "base64"}, "could not be decoded"),
    ],
)
def test_one_bad_file_stops_them_all(github, get, tmp_path, name, file, message):
    github.gist({"good.py": "", name: file})
    with pytest.raises(GistError, match=message):
        get()
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize(
    "location",
    ["https://example.invalid/", RAW.replace("https", "http"), "//gist.github.com.invalid/", "/repos/a/b", "https://["],
)
def test_a_redirect_elsewhere_is_not_followed(github, get, location):
    github.reply(API, status=302, Location=location)
    with pytest.raises(GistError, match="not a gist's origin"):
        get()
    assert list(github.requests) == [API]


@pytest.mark.parametrize(
    ("reply", "token", "message"),
    [
        ({"status": 404}, None, "may have been deleted"),
        ({"status": 429, "retry_after": 60}, "t", r"rate limit.*in 60 s\.$"),
        ({"status": 403, "x_ratelimit_remaining": 0, "x_ratelimit_reset": int(time.time())}, None, "1 min, or set"),
        ({"status": 401}, "t", "refused the token"),
        ({"status": 410}, None, "retired a version of its API.*2026-03-10. Upgrade repld"),
        ({"status": 500}, None, "answered 500"),
        ({"status": 302, "Location": API}, None, "redirected more than"),
        ({"body": b"<html>"}, None, "did not answer with a gist"),
        ({"body": b'{"files": {"a.md": {}}}'}, None, r"no \.py file \(it has 'a\.md'\)"),
        ({"body": b'{"truncated": true}'}, None, "more files than"),
        ({}, "two\nlines", "^GITHUB_TOKEN is not a token[^\n]*$"),
    ],
)
def test_refusals_are_explained(github, get, reply, token, message):
    github.reply(API, **reply)
    with pytest.raises(GistError, match=message):
        get(token=token)


@pytest.mark.parametrize("status", [401, 403])
def test_a_refused_token_is_left_out(github, get, status):
    github.gist({"a.py": "x = 1"})
    github.token_status = status
    assert get(token="expired") == {"a.py": STAMP + b"x = 1"}
    github.reply(API, status=403, retry_after=60)
    with pytest.raises(GistError, match=r"rate limit.*refused the token"):
        get(token="expired")


@pytest.mark.parametrize(
    ("reply", "message"),
    [({"body": b"x = ", "Content_Length": 9}, "failed"), ({"body": b"#" * (FILE_BYTES + 1)}, "limit")],
)
def test_a_cut_or_oversized_download_is_not_saved(github, get, tmp_path, reply, message):
    github.reply(RAW, **reply)
    with pytest.raises(GistError, match=message):
        get(RAW)
    assert os.listdir(tmp_path) == []
