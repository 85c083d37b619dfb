import json

from repld_gist.lint.rules.legacy import Legacy


def test_findings_exit_codes_and_formats(project):
    project.cli("gist", "lint", "--local", check=0)
    project.write("gists/good.py", '"""Good."""')
    project.write("gists/bad.py", '"""Bad."""\nimport yaml')
    message = 'yaml is imported but not declared; add "pyyaml" to __repld_deps__'
    assert project.cli("gist", "lint", check=1).stdout == f"gists/bad.py:2:1: [deps] {message}\n"
    assert json.loads(project.cli("gist", "lint", "bad", "--format", "json", "good", check=1).stdout) == [
        {"path": "gists/bad.py", "line": 2, "column": 1, "rule": "deps", "message": message}
    ]
    assert project.cli("gist", "lint", "good", "--json", check=0).stdout == "[]\n"
    assert "no gist 'nothing'" in project.cli("gist", "lint", "good", "nothing", check=2).stderr


def test_a_finding_prints_in_any_locale(project):
    project.write("gists/berries.py", '"""Blåbær and\nmore."""')
    project.env["PYTHONIOENCODING"] = "ascii"
    assert "'Bl\\xe5b\\xe6r and'" in project.cli("gist", "lint", check=1).stdout


def test_local_leaves_out_linked_and_global_gists(project):
    linked = project.sibling("other").write("gists/linked.py", "")
    everywhere = project.write("../home/.repld/gists/everywhere.py", "").resolve()
    project.write("gists/.links", json.dumps({"linked": str(linked), "gone": "/gone/gone.py"}))
    project.write("gists/mine.py", '"""Mine."""\nimport linked, gone')
    project.cli("gist", "lint", "--local", check=0)
    project.cli("gist", "lint", "--local", "linked", check=2)
    findings = json.loads(project.cli("gist", "lint", "--json", check=1).stdout)
    assert [each["path"] for each in findings] == [str(everywhere), str(linked)]


async def test_fix_brings_a_tool_back(project, connect):
    code = '"""Orders."""\nasync def search(*given): return list(given)\n' + Legacy.INVALID[0].code
    project.write("gists/orders.py", code)
    assert "[legacy]" in project.cli("gist", "lint", check=1).stdout
    assert "Fixed gists/orders.py" in project.cli("gist", "lint", "--fix", check=0).stderr
    agent = await connect()
    assert (await agent.call("search", text="boots")).json == ["boots", 10]


def test_no_action_loads_a_heavy_library_that_it_does_not_need(project):
    project.sibling("other").write("gists/far.py", '"""Far."""')
    project.env["PYTHONPROFILEIMPORTTIME"] = "1"
    for arguments in (
        ["new", "shop"],
        ["list"],
        ["add", "far", "--from", "../other"],
        ["rm", "--stale"],
        ["lint", "--fix"],
    ):
        imported = {line.split("|")[-1].strip() for line in project.cli("gist", *arguments, check=0).stderr.split("\n")}
        assert "repld_gist.catalog" in imported
        assert not imported & {"pydantic", "mcp", "rich", "libcst.codemod"}
        assert ("libcst" in imported) == (arguments[0] == "lint")
