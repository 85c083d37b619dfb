import tomllib

import pytest

from harness.pages import ROOT

CONTRACTS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]


@pytest.mark.parametrize("package", ["repld-kernel", "repld-bridge", "repld-gist"])
def test_a_readme_names_each_module_that_other_packages_may_import(package):
    [contract] = [each for each in CONTRACTS if each["name"] == f"{package} is used only through its face"]
    readme = (ROOT / "packages" / package / "README.md").read_text()
    modules = [allowed.removeprefix("** -> ") for allowed in contract["ignored_imports"]]
    assert [module for module in modules if f"`{module}`" not in readme] == []
