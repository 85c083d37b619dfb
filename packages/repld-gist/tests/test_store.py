import json
import subprocess
import sys
from pathlib import Path

import pytest

from repld_gist import folders, store
from repld_gist.errors import GistError


@pytest.fixture
def registry(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    path = Path(folders.registry_file())
    path.parent.mkdir(parents=True)
    return path


def test_links_are_sorted_and_keep_what_is_not_a_link(tmp_path):
    path = tmp_path / "gists/.links"
    path.parent.mkdir()
    path.write_bytes(b'\xef\xbb\xbf{"z": "/z.py",\r\n"version": 2}')
    path.chmod(0o640)
    with store.editing_links(tmp_path) as links:
        links["a"] = "/a.py"
    assert path.read_text() == '{\n  "a": "/a.py",\n  "version": 2,\n  "z": "/z.py"\n}\n'
    assert store.read_links(tmp_path) == {"a": "/a.py", "z": "/z.py"}
    assert path.stat().st_mode & 0o777 == 0o640 and list(path.parent.iterdir()) == [path]


def test_a_failed_edit_saves_nothing(tmp_path):
    with pytest.raises(KeyError), store.editing_links(tmp_path) as links:
        links["a"] = "/a.py"
        del links["b"]
    assert store.read_links(tmp_path) == {}


@pytest.mark.parametrize("content", [b'{"a": ', b"[]", b"\xff\x00\xfe", b"<<<<<<< HEAD\n{}"])
def test_a_damaged_file_is_reported_and_left_alone(registry, content):
    registry.write_bytes(content)
    for use in (store.read_registry, lambda: store.register("/p", {"/p/gists/a.py": ""})):
        with pytest.raises(GistError, match=r"gist-registry\.json is damaged"):
            use()
    assert registry.read_bytes() == content


def test_two_projects_keep_their_gists_of_one_name(registry):
    theirs = {"path": "/a/gists/w.py", "description": "A", "project": "/a", "last_used": "2020", "stars": 3}
    target = registry.with_name("dotfile")
    target.write_text(json.dumps({"w": theirs, "note": "kept"}))
    registry.symlink_to(target)
    store.register("/b", {"/b/gists/w.py": "B"})
    assert [each.project for each in store.read_registry()["w"]] == ["/b", "/a"]
    store.register("/a", {"/a/gists/w.py": "A2", "/a/gists/note.py": ""})
    assert [(each.project, each.description) for each in store.read_registry()["w"]] == [("/a", "A2"), ("/b", "B")]
    saved = json.loads(target.read_text())
    assert (saved["w"]["path"], saved["w"]["stars"], saved["note"]) == ("/a/gists/w.py", 3, "kept")


def test_concurrent_writers_lose_no_entry(registry):
    script = """
import sys
from repld_gist import store
for number in range(15):
    store.register(sys.argv[1], {f"{sys.argv[1]}/gists/g{number}.py": ""})
"""
    writers = [subprocess.Popen([sys.executable, "-c", script, f"/p{number}"]) for number in range(4)]
    assert [writer.wait(60) for writer in writers] == [0] * 4
    assert [len(entries) for entries in store.read_registry().values()] == [4] * 15
