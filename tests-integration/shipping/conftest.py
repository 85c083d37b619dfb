import pytest

from harness.installing import uv


@pytest.fixture
def project(project):
    """What these tests install is compiled at its first use, as for a user, and not again by each process."""
    project.env.pop("PYTHONDONTWRITEBYTECODE", None)
    return project


@pytest.fixture(scope="session")
def wheels(tmp_path_factory):
    """Each distribution's wheel, by name. They are built from the sdists, so they also vouch for those."""
    folder = tmp_path_factory.mktemp("dist")
    uv("build", "--all-packages", "--out-dir", folder)
    return {wheel.name.partition("-")[0].replace("_", "-"): wheel for wheel in folder.glob("*.whl")}


@pytest.fixture(scope="session")
def only_our_wheels(wheels, tmp_path_factory):
    """Options for uv. With `--find-links`, a stranger's package of the same name could win."""
    constraints = tmp_path_factory.mktemp("constraints") / "wheels.txt"
    constraints.write_text("".join(f"{name} @ {wheel.as_uri()}\n" for name, wheel in wheels.items()))
    return ["--constraints", str(constraints)]
