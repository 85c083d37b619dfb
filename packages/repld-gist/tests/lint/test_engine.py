import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import repld_gist
from repld_gist import Finding, GistError, lint_paths, lint_project, lint_source
from repld_gist.lint.command import main
from repld_gist.lint.finding import FORMATS
from repld_gist.source import MAX_BYTES

DOC = '"""A gist."""\n'
TOOL = DOC + "def _tool_find(text: str): ...\n"


def places(findings):
    return [(Path(each.path).name, each.line, each.rule) for each in findings]


@pytest.mark.parametrize(
    ("code", "lines"),
    [
        ("import a  # gistlint: ignore=deps\nimport b", [3]),
        ("# gistlint: ignore=shape, deps\nimport a\nimport b", [4]),
        ("import a  # noqa # gistlint:ignore=deps since it is optional", []),
        ("# gistlint: ignore=deps\n\nimport a", [4]),
        ("import a  # gistlint: ignore=shape", [2]),
        ("import a; x = '# gistlint: ignore=deps'", [2]),
        ("x = 1\r# gistlint: ignore=deps\rimport a\rimport b", [5]),
        ("x = (  # gistlint: ignore=syntax", []),
    ],
)
def test_a_comment_turns_rules_off(code, lines):
    assert [each.line for each in lint_source(DOC + code)] == lines


def test_a_finding_about_the_whole_file_is_ignored_below_a_shebang():
    assert lint_source("#!/usr/bin/env python\n# gistlint: ignore=firstline,shadow\n\nx = 1", "json.py") == []


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("encoding", "top"), [("utf-8", "#"), ("utf-8-sig", "#"), ("latin-1", "# coding: latin-1")])
def test_files_read_as_they_do_in_python(write, newline, encoding, top):
    text = f'{top}\n"""Blåbær."""\nå = "æø"; import a\nimport b  # é # gistlint: ignore=deps\n'
    write("gists/berries.py", text.replace("\n", newline).encode(encoding))
    assert [(each.line, each.column, each.rule) for each in lint_paths(["gists"])] == [(3, 11, "deps")]


@pytest.mark.parametrize(
    "content",
    [
        b"x = '\xff'",
        b"# coding: nonsense\n",
        b't"a" "b"',
        DOC.encode("utf-16"),
        b"(" * 5000,
        b"# coding: hex\n",
        b"lambda a, b: " * 30_000 + b"1",
        b"#" * (MAX_BYTES + 1),
    ],
    ids=lambda content: repr(content[:9]),
)
def test_a_file_that_python_cannot_read_is_a_finding(write, content):
    write("gists/bad.py", content)
    assert [each.rule for each in lint_paths(["gists"])] == ["syntax"]


def test_paths_are_labelled_as_given_and_checked_once(write):
    for name in ("a.py", "notes.txt", ".hidden.py", "__init__.py", "deeper/b.py"):
        write(f"gists/{name}", "")
    assert [each.path for each in lint_paths([Path("gists"), "gists/a.py"])] == ["gists/a.py"]
    assert lint_paths("gists") == lint_paths(["gists"])
    with pytest.raises(GistError, match="no file or folder gsts"):
        lint_paths(["gsts"])


def test_siblings_links_and_the_projects_modules_need_no_declaration(write):
    for name in ("gists/_http.py", "settings.py", "src/shop/__init__.py", "data/rows.csv"):
        write(name, "")
    write("gists/.links", '{"weather": "/on/another/machine/weather.py"}')
    write("gists/a.py", DOC + "import _http, settings, shop, weather\nimport data")
    assert places(lint_paths(["gists/a.py"])) == [("a.py", 3, "deps")]


def test_the_project_and_path_forms_declare_what_they_bring(write):
    write("pyproject.toml", '[project]\nname = "shop-core"\ndependencies = ["PyYAML>=6"]')
    write("vendor/old/__init__.py", "")
    write("gists/a.py", DOC + '__repld_deps__ = [".", "path:./vendor"]\nimport yaml, old, shop_core\nimport httpx')
    write("gists/b.py", DOC + "import yaml\nimport old")
    assert places(lint_paths(["gists"])) == [("a.py", 4, "deps"), ("b.py", 2, "deps"), ("b.py", 3, "deps")]


def test_only_the_kernels_view_depends_on_the_machine(write):
    write("gists/a.py", TOOL + "import everywhere, pytest")
    before = lint_paths(["gists"])
    write("../home/.repld/gists/everywhere.py", TOOL)
    write("../home/.repld/gists/a.py", "hidden, so never linted")
    assert lint_paths(["gists"]) == before
    assert [each.message.split()[0] for each in before] == ["everywhere", "pytest"]
    assert places(lint_project(".")) == [("everywhere.py", 2, "tool"), ("a.py", 1, "shadow"), ("a.py", 3, "deps")]
    assert places(lint_project(".", ["everywhere"])) == [("everywhere.py", 2, "tool")]


def test_the_later_gist_loses_a_tool_name_even_when_checked_alone(write):
    for name in ("_private", "a", "b", "abc"):
        write(f"gists/{name}.py", TOOL)
    assert places(lint_paths(["gists"])) == [("abc.py", 1, "shadow"), ("b.py", 2, "tool")]
    assert "the gist a has a tool of that name" in lint_paths(["gists/b.py"])[0].message


def test_a_gist_may_not_take_a_name_of_the_project_or_of_a_link(write):
    write("shop/__init__.py", "")
    write("gists/.links", '{"weather": "/elsewhere/weather.py"}')
    for name in ("shop", "weather"):
        write(f"gists/{name}.py", DOC)
    assert places(lint_paths(["gists"])) == [("shop.py", 1, "shadow"), ("weather.py", 1, "shadow")]


def test_a_linked_gist_is_judged_by_what_this_project_can_import(write):
    linked = write("../other/gists/weather.py", DOC + "import units")
    write("../other/gists/units.py", DOC)
    write("gists/.links", json.dumps({"weather": str(linked)}))
    (finding,) = lint_project(".")
    assert "run `repld gist add weather` again" in finding.message


def test_damaged_links_are_a_finding(write):
    write("gists/.links", "<<<<<<< HEAD")
    (finding,) = lint_paths(["gists"])
    assert str(finding).startswith("gists/.links:1:1: [syntax] this file is damaged")


def test_output_formats_keep_a_finding_on_one_line():
    finding = Finding("a,b\n::x.py", 2, 3, "deps", "100%\x1b[2J\nmore")
    assert FORMATS["text"]([finding]) == "a,b\\n::x.py:2:3: [deps] 100%\\x1b[2J\\nmore\n"
    assert FORMATS["github"]([finding]) == (
        "::error file=a%2Cb%0A%3A%3Ax.py,line=2,col=3,title=gistlint deps::100%25\\x1b[2J%0Amore\n"
    )
    assert [Finding(**each) for each in json.loads(FORMATS["json"]([finding]))] == [finding]


def test_the_packages_own_command(write, capsys):
    assert main([]) == 2
    write("gists/a.py", DOC + "__repld_tools__ = []\n")
    assert main([]) == 1
    assert capsys.readouterr().out.startswith("gists/a.py:2:1: [legacy] ")
    assert main(["--format=github"]) == 1
    assert capsys.readouterr().out.startswith("::error file=gists/a.py,line=2,")
    assert main(["gists/a.py", "--fix", "--format=json"]) == 0
    assert capsys.readouterr() == ("[]\n", "Fixed gists/a.py.\n")


def test_imports_are_paid_for_only_when_used():
    program = """
import sys, repld_gist
assert [name for name in sys.modules if name.startswith("repld")] == ["repld_gist"]
assert repld_gist.lint_source("__repld_tools__ = []")
assert not {"libcst.codemod", "pydantic", "mcp", "repld_kernel"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)
    assert all(getattr(repld_gist, name).__doc__ for name in repld_gist.__all__)
    assert not hasattr(repld_gist, "nothing")


def test_the_standard_library_lints_without_a_crash():
    library = Path(sysconfig.get_path("stdlib"))
    findings = lint_paths(library / name for name in ("asyncio", "importlib", "json"))
    assert len({each.path for each in findings}) > 20
    assert "syntax" not in {each.rule for each in findings}


def test_many_files_give_the_same_findings_on_several_cores(write):
    for number in range(30):
        write(f"gists/g{number:02}.py", TOOL + "import yaml\n" * (number % 2))
    program = (
        "import sys, repld_gist; print(*repld_gist.lint_paths('gists'), 'multiprocessing' in sys.modules, sep='\\n')"
    )
    *printed, forked = subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()
    assert printed == [str(each) for number in range(30) for each in lint_paths(f"gists/g{number:02}.py")]
    assert len(printed) == 29 + 15
    assert forked == str(sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1)


def test_syntax_that_is_newer_than_this_python_keeps_its_places():
    code = [
        "class Box[",
        "    T,  # what it holds",
        "](Base): ...",
        "type Names[T = str] = (list[str])",
        "try: rows = [*each for each in pages], {**each for each in pages}",
        "except* KeyError, OSError: pass",
        'text = "å" f"{row["a"]!r:{row["b"]}} {',
        "    t'{1}'  # why",
        '}"; __repld_deps__ = ["--x"]',
        "def _tool_find[T](names: Names, text): ...",
    ]
    found = lint_source(DOC + "\n".join(code))
    assert [(each.line, each.column, each.rule) for each in found] == [(10, 23, "deps"), (11, 33, "tool")]


@pytest.mark.parametrize(
    "hard",
    ["x = " + "+".join(["1"] * count) for count in (1200, 2200)] + ["(x): int", 'x = t"a" t"{b}"'],
    ids=["chain", "long chain", "annotation", "t-strings"],
)
def test_valid_python_that_is_hard_for_libcst_gets_every_finding(hard):
    code = [
        '"""Runs',
        'on."""',
        hard,
        "if x: pass",
        "else:",
        "    if y: å = f'{y}'; import yaml",
        "try: import ujson",
        "except ImportError: pass",
        "import a  # gistlint: ignore=deps",
        "@cache",
        "def rows() -> dict: ...",
        "def _tool_find(args: dict): ...",
    ]
    found = [(each.line, each.column, each.rule) for each in lint_source("\n".join(code))]
    assert found == [(1, 1, "firstline"), (6, 23, "deps"), (11, 1, "shape"), (12, 1, "legacy")]


def test_the_readmes_gate_passes_and_fails(write):
    readme = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")
    scope = {}
    exec(readme.partition("```python\n")[2].partition("```")[0], scope)
    write("gists/a.py", DOC)
    scope["test_gists_pass_lint"]()
    write("gists/b.py", "")
    with pytest.raises(AssertionError):
        scope["test_gists_pass_lint"]()
