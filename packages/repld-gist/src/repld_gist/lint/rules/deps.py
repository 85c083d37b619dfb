"""Each third-party import is declared in `__repld_deps__` or guarded, and the declaration is well formed."""

from __future__ import annotations

import os
import re
import tomllib
from pathlib import Path

import libcst as cst

from repld_gist.concrete.imports import is_guarded, modules_of
from repld_gist.dependencies import VARIABLE
from repld_gist.folders import project_of
from repld_gist.lint import distributions, stdlib
from repld_gist.lint.rule import Example, Rule, Subject
from repld_gist.lint.surroundings import modules_in, project_modules

_ALWAYS_THERE = {"repld", "__main__"}


class Deps(Rule):
    NAME = "deps"
    INVALID = (
        Example("import yaml", 'add "pyyaml"'),
        Example('__repld_deps__ = ["httpx"]\ndef load():\n    from pandas.io import sql', "pandas is imported"),
        Example("import httpx\nimport httpx.auth", "httpx is imported"),
        Example("try:\n    import ujson\nexcept ImportError:\n    import simplejson", "simplejson is imported"),
        Example("try:\n    import httpx\nexcept KeyError:\n    pass", "httpx is imported"),
        Example("try:\n    def load():\n        import httpx\nexcept ImportError:\n    pass", "httpx is imported"),
        Example("match 1:\n    case 1:\n        import httpx", "httpx is imported"),
        Example("lazy from httpx import get", "httpx is imported"),
        Example("from . import helper", "in no package"),
        Example('__repld_deps__ = "httpx"', "list of strings"),
        Example('__repld_deps__ = ["httpx >> 1"]', "not a requirement"),
        Example('__repld_deps__ = ["--upgrade"]', "option"),
    )
    VALID = (
        Example('__repld_deps__ = ["pyyaml>=6"]\n\nimport yaml'),
        Example("import os.path, repld, tomllib, cgi, annotationlib, test.support"),
        Example("try:\n    import orjson\nexcept ImportError, OSError:\n    orjson = None"),
        Example("with contextlib.suppress(ModuleNotFoundError):\n    import uvloop"),
        Example("if typing.TYPE_CHECKING:\n    import pandas"),
        Example('__repld_deps__ = ["Pillow", "psycopg2-binary", "Flask-Login[x]"]\nimport PIL, psycopg2, flask_login'),
        Example('__repld_deps__ = ["google-cloud-storage", "python-nmap"]\nfrom google import cloud\nimport nmap'),
        Example("__repld_deps__ = [\"pywin32; os_name == 'nt'\", 'path:vendor']\nimport vendored"),
    )

    def __init__(self, gist: Subject) -> None:
        super().__init__(gist)
        self._judged = {gist.name, *_ALWAYS_THERE}

    def visit_Module(self, node: cst.Module) -> None:
        self.problems += self.gist.dependencies.problems

    def visit_Import(self, node: cst.CSTNode) -> None:
        gist = self.gist
        for module in modules_of(node):
            if module in self._judged or module in stdlib.MODULES or is_guarded(gist.tree, node):
                continue
            self._judged.add(module)
            if module == ".":
                self.report(node, "a gist is in no package, so this fails; import its siblings by name")
            elif module not in gist.surroundings.importable and not _is_declared(module, gist):
                self.report(node, _advice(module, gist))

    visit_ImportFrom = visit_LazyImport = visit_LazyImportFrom = visit_Import


def _advice(module: str, gist: Subject) -> str:
    if gist.surroundings.on_disk and Path(gist.path).with_name(f"{module}.py").is_file():
        return f"the sibling {module} is not linked here; run `repld gist add {gist.name}` again"
    usual = distributions.usual_distribution(module)
    addition = f'"{usual}"' if usual else "its package"
    return f"{module} is imported but not declared; add {addition} to {VARIABLE}"


def _is_declared(module: str, gist: Subject) -> bool:
    declared = gist.dependencies
    if any(distributions.provides(each.name, module) for each in declared.requirements):
        return True
    if not gist.surroundings.on_disk:
        return bool(declared.project or declared.paths)
    home = project_of(gist.path)
    # A folder outside the project differs between machines, so it is trusted and not read.
    if any(os.path.commonpath([home, each]) != home or module in modules_in(Path(each)) for each in declared.paths):
        return True
    return declared.project is not None and (
        module in project_modules(home) or any(distributions.provides(name, module) for name in _installed_with(home))
    )


def _installed_with(project: str) -> list[str]:
    """The distributions that installing the project brings."""
    try:
        table = tomllib.loads(Path(project, "pyproject.toml").read_text(encoding="utf-8-sig"))["project"]
        return [re.split(r"[^\w.-]", each.strip())[0] for each in [table["name"], *table.get("dependencies", [])]]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return []
