import pytest


async def test_a_new_gist_passes_lint_imports_and_has_a_working_tool(project, connect):
    assert "gists/shop.py" in project.cli("gist", "new", "shop", check=0).stdout
    assert project.cli("gist", "lint", check=0).stdout == ""
    agent = await connect()
    assert (await agent.call("shop_greet", who="Ada")).json == {"greeting": "Hello, Ada!", "times": 1}
    assert await agent.value("(await __import__('shop').greet('Bo', 2))['greeting']") == "Hello, Bo! Hello, Bo!"


def test_project_is_accepted_at_any_place_and_global_needs_none(project):
    other = project.sibling("other")
    project.cli("--project", other.path, "gist", "new", "a", check=0)
    project.cli("gist", "--project", other.path, "new", "b", check=0)
    project.cli("gist", "new", "c.py", "--project", other.path, check=0)
    project.cli("gist", "new", "--global", "d", cwd="/", check=0)
    assert sorted(path.name for path in (other.path / "gists").iterdir()) == ["a.py", "b.py", "c.py"]
    assert (project.home / ".repld/gists/d.py").exists()
    assert not (project.path / "gists").exists()


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("mine", "exists"),
        ("my-app", "not a valid module name"),
        ("../up", "not a valid module name"),
        ("json", "standard library"),
        ("compression", "standard library"),
        ("settings", "the project has its own module"),
        ("_helper", "private"),
        ("blåbær", "ASCII"),
    ],
)
def test_a_name_that_would_not_work_is_refused_in_one_line(project, name, reason):
    mine = project.write("gists/mine.py", "# mine")
    project.write("settings.py", "")
    (line,) = project.cli("gist", "new", name, check=1).stderr.splitlines()
    assert reason in line
    assert (list(mine.parent.iterdir()), mine.read_text()) == ([mine], "# mine")


def test_a_damaged_registry_is_reported_and_kept(project):
    registry = project.write("../home/.config/repld/gist-registry.json", "{oops")
    assert "damaged" in project.cli("gist", "new", "shop", check=0).stderr
    listing = project.cli("gist", "list", check=1)
    assert "shop" in listing.stdout
    assert "damaged" in listing.stderr
    assert registry.read_text() == "{oops"
