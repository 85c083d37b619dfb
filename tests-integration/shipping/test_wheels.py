"""Each wheel is whole, and works with nothing but what it declares."""

import ast
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from harness.installing import uv
from harness.pages import ROOT, fences, run_page, run_program

PACKAGES = sorted(path.parent.name for path in ROOT.glob("packages/*/pyproject.toml"))
IMPORT_EVERYTHING = """
import importlib, pkgutil, sys
for top in sys.argv[1:]:
    for module in pkgutil.walk_packages(importlib.import_module(top).__path__, top + "."):
        if not module.name.endswith(".__main__"):
            importlib.import_module(module.name)
"""


def source_of(package):
    return ROOT / "packages" / package / "src"


def modules_of(package):
    return [path.parent.name for path in source_of(package).glob("*/__init__.py")]


@pytest.fixture
def install_alone(project, only_our_wheels):
    """Makes a clean environment outside the project, sees that the package's modules import, and gives its Python."""

    async def install_alone(package, *others):
        python = project.sandbox / "alone/bin/python"
        uv("venv", python.parents[1], cwd=project.sandbox)
        uv("pip", "install", "--python", python, *only_our_wheels, package, *others, cwd=project.sandbox)
        await run_program(project, python, "-c", IMPORT_EVERYTHING, *modules_of(package))
        return python

    return install_alone


@pytest.mark.parametrize("package", PACKAGES)
def test_a_wheel_holds_its_sources_data_and_licence(package, wheels):
    source = source_of(package)
    files = [path for path in source.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    expected = {str(path.relative_to(source)) for path in files if not path.name.startswith(".")}
    expected |= {f"{module}/py.typed" for module in modules_of(package)}
    if package == "repld-kernel":
        expected |= {f"repld_kernel/pages/{page.name}" for page in ROOT.glob("docs/*.md")}
    with zipfile.ZipFile(wheels[package]) as wheel:
        names = wheel.namelist()
    assert {name for name in names if ".dist-info/" not in name} == expected
    assert any(name.endswith(".dist-info/licenses/LICENSE") for name in names)


@pytest.mark.parametrize("package", PACKAGES)
def test_a_package_declares_what_it_imports(package):
    """A clean environment misses an import that another dependency happens to bring."""
    imported = set()
    for path in source_of(package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    providers = packages_distributions() | {module: [each] for each in PACKAGES for module in modules_of(each)}
    imported -= {"annotationlib"}  # in the standard library from Python 3.14
    needed = {canonicalize_name(providers.get(name, [name])[0]) for name in imported - sys.stdlib_module_names}
    metadata = tomllib.loads((ROOT / "packages" / package / "pyproject.toml").read_text())["project"]
    declared = {canonicalize_name(Requirement(each).name) for each in metadata["dependencies"]}
    assert needed - declared - {package} == set()


async def test_the_gist_package_gates_a_project_with_no_kernel_and_no_mcp(install_alone, project):
    python = await install_alone("repld-gist", "pytest")
    absent = "import importlib.util as u; print([u.find_spec(name) for name in ('mcp', 'repld', 'repld_kernel')])"
    assert await run_program(project, python, "-c", absent) == "[None, None, None]\n"

    [gate] = [fence for fence in fences(ROOT / "packages/repld-gist/README.md") if "def test_" in fence.code]
    project.write("test_gists.py", gate.code)
    project.write("gists/settings.py", '"""Reads the settings."""\n')
    assert "1 passed" in await run_program(project, python, "-m", "pytest")

    project.write("gists/settings.py", '"""Reads the settings."""\nimport yaml\n')
    for command in ([python, "-m", "pytest"], [python.with_name("repld-gist-lint")]):
        result = subprocess.run(command, cwd=project.path, env=project.env, capture_output=True, text=True)
        assert result.returncode == 1 and "[deps]" in result.stdout, result


async def test_the_kernel_package_runs_its_readme(install_alone, project):
    python = await install_alone("repld-kernel")
    assert await run_page(ROOT / "packages/repld-kernel/README.md", project, python=python) == ["_2 = 42\n\n"]


async def test_the_bridge_package_runs_its_readme(install_alone, project):
    python = await install_alone("repld-bridge")
    assert await run_page(ROOT / "packages/repld-bridge/README.md", project, python=python) == ["_1 = 42\n"]


async def test_the_cli_package_runs_as_a_module(install_alone, project):
    python = await install_alone("repld-cli")
    assert "42" in await run_program(project, python, "-m", "repld_cli", "exec", "6 * 7")
