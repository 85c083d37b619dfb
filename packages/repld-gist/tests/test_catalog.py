import json
import os

import pytest

from repld_gist import catalog, source, watch


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))

    def write(name, text=""):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return str(path)

    return write


def test_precedence_and_what_it_leaves_out(tmp_path, write):
    for name in ("a", "_helper", "json", "app", "tool", "my-gist", "__init__", ".#a"):
        write(f"p/gists/{name}.py")
    for name in ("a", "b", "c"):
        write(f"home/.repld/gists/{name}.py")
    write("p/src/app/__init__.py")
    write("p/tool.py")
    write("p/gists/folder.py/file")
    links = {"a": write("q/gists/a.py"), "b": write("q/gists/b.py"), "c": "/gone/c.py"}
    write("p/gists/.links", json.dumps(links))

    found = catalog.scan(tmp_path / "p")
    assert [(gist.name, gist.origin) for gist in found.public] == [("a", "local"), ("b", "linked"), ("c", "global")]
    assert found.gists["_helper"].private and found.stale == {"c": "/gone/c.py"}
    assert [(each.gist.name, each.by and each.by.origin) for each in found.shadowed] == [
        *((name, None) for name in ("app", "json", "my-gist", "tool")),
        *(("a", "local"), ("a", "local"), ("b", "linked")),
    ]
    for name in ("a", "b", "c", "_helper", "json", "app", "tool", "my-gist", "folder", "../tool", "", "nul\0"):
        assert catalog.find(tmp_path / "p", name) == found.gists.get(name)


def test_damaged_links_spoil_no_other_gist(tmp_path, write):
    write("p/gists/.links", "{")
    write("home/.repld/gists/a.py")
    found = catalog.scan(tmp_path / "p")
    assert list(found.gists) == ["a"] and ".links is damaged" in found.problems[0]


@pytest.mark.parametrize("settled", [False, True])
def test_the_watcher_goes_by_content(tmp_path, write, monkeypatch, settled):
    path = write("p/gists/a.py", "1")
    if settled:
        monkeypatch.setattr(watch, "_COARSEST_TICK_NS", 0)
    watcher = watch.Watcher(tmp_path / "p")
    assert watcher.poll() and not watcher.poll()
    os.utime(path, (1, 1))
    assert not watcher.poll()
    write("p/gists/a.py", "2")
    assert watcher.poll() and watcher.files["a"].content == b"2"
    os.truncate(path, source.MAX_BYTES + 1)
    assert watcher.poll() and "over the limit" in watcher.files["a"].problem
