import json

import pytest


@pytest.fixture
def other(project):
    """Another project, whose gist `weather` is registered and imports siblings."""
    other = project.sibling("other")
    other.cli("gist", "new", "weather", check=0)
    other.write(
        "gists/weather.py", '"""Weather."""\nimport json, _http\ndef now():\n    from units import C\n    return C'
    )
    other.write("gists/_http.py", "import weather, retry")
    for name in ("units", "retry", "unrelated", "json"):
        other.write(f"gists/{name}.py", "C = 21")
    return other


def links(project):
    return json.loads((project.path / "gists/.links").read_text())


def listing(project):
    return [(row["name"], row["origin"]) for row in json.loads(project.cli("gist", "list", "--json", check=0).stdout)]


def test_add_links_a_gist_with_its_siblings_and_a_kernel_imports_it(project, other):
    assert listing(project) == [("weather", "linkable")]
    project.cli("gist", "add", "weather", check=0)
    names = ["_http", "retry", "units", "weather"]
    assert links(project) == {name: f"{other.path}/gists/{name}.py" for name in names}
    assert listing(project) == [(name, "linked") for name in names[1:]]
    assert project.cli("exec", "import weather; print(weather.now())", check=0).stdout == "21\n"


def test_two_gists_of_one_name_need_from(project, other):
    third = project.sibling("third")
    third.cli("gist", "new", "weather", check=0)
    assert listing(project) == [("weather", "linkable")] * 2
    error = project.cli("gist", "add", "weather", check=1).stderr
    assert all(each in error for each in (str(other.path), str(third.path), "--from PROJECT"))
    third.write("gists/weather.py", "import units")
    third.write("gists/units.py", "")
    project.cli("gist", "add", "weather", "--from", "third", check=0)
    assert links(project) == {name: f"{third.path}/gists/{name}.py" for name in ("weather", "units")}
    project.cli("gist", "add", "weather", "--from", "../other", check=0)
    project.cli("gist", "add", "weather", check=0)
    assert links(project) == {name: f"{other.path}/gists/{name}.py" for name in ("weather", "units", "_http", "retry")}


def test_add_takes_no_name_that_is_in_use(project, other):
    project.write("gists/units.py", "")
    assert "would get the local gist" in project.cli("gist", "add", "weather", check=1).stderr
    assert not (project.path / "gists/.links").exists()
    project.write("../home/.repld/gists/_http.py", "")
    warnings = project.cli("gist", "add", "weather", "--force", check=0).stderr
    assert "would get the local gist" in warnings and "would hide the global gist" in warnings
    assert list(links(project)) == ["_http", "retry", "weather"]
    assert "has its own" in project.cli("gist", "add", "units", "--from", other.path, check=1).stderr
    assert "No project is known" in project.cli("gist", "add", "nothing", check=1).stderr
    assert "These do" in project.cli("gist", "add", "weather", "--from", "nowhere", check=1).stderr


def test_add_gives_a_gist_no_module_of_this_project_in_place_of_its_own(project, other):
    other.write("gists/weather.py", "import settings")
    other.write("settings.py", "")
    project.write("src/settings/__init__.py", "")
    error = project.cli("gist", "add", "weather", check=1).stderr
    assert f"needs {other.path}/settings.py, but the project has its own module settings" in error


def test_concurrent_writers_lose_no_entry(project):
    other = project.sibling("other")
    names = [f"gist{number}" for number in range(6)]
    for writer, action in ((other, "new"), (project, "add")):
        for process in [writer.spawn("gist", action, name) for name in names]:
            assert process.communicate()[1] == b""
    assert list(links(project)) == names


def test_rm_only_unlinks_and_stale_links_stay_until_asked(project, other):
    project.cli("gist", "add", "weather", check=0)
    (other.path / "gists/retry.py").unlink()
    assert "stale" in project.cli("gist", "list", check=0).stdout
    assert "rm --stale" in project.cli("gist", "lint", "retry", check=2).stderr
    project.write("gists/mine.py", "")
    assert "delete" in project.cli("gist", "rm", "weather", "mine", check=1).stderr
    project.cli("gist", "rm", check=2)
    assert len(links(project)) == 4
    project.cli("gist", "rm", "--stale", check=0)
    project.cli("gist", "rm", "weather", check=0)
    assert list(links(project)) == ["_http", "units"]
    assert (other.path / "gists/weather.py").exists()


def test_damaged_links_are_reported_and_kept(project, other):
    path = project.write("gists/.links", "<<<<<<< HEAD")
    for arguments in (["add", "weather"], ["rm", "--stale"], ["list"]):
        (line,) = project.cli("gist", *arguments, check=1).stderr.splitlines()
        assert ".links is damaged" in line
    assert path.read_text() == "<<<<<<< HEAD"


def test_list_shows_descriptions_as_text_and_says_what_is_wrong(project):
    assert "gist new" in project.cli("gist", "list", check=0).stdout
    project.write("gists/shop.py", '"""Orders\\x1b[2J\\x07."""')
    project.write("gists/bad.py", "def (")
    project.write("gists/new.py", '"""Newer syntax."""\nlazy import json')
    project.write("../home/.repld/gists/shop.py", "")
    assert project.cli("gist", "list", check=0).stdout.splitlines() == [
        "NAME  ORIGIN  ABOUT",
        "bad   local   [does not parse: line 1: invalid syntax]",
        "new   local   Newer syntax.",
        "shop  local   Orders\\x07.",
        f"shop  global  [not imported: the local gist {project.path}/gists/shop.py comes first]",
    ]
