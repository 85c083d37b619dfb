"""The command around fetching. The library's own tests cover HTTP; nothing here opens a connection."""

import argparse
import json

from repld_cli.commands.gist import fetch
from repld_gist.fetching.transport import Reply


def test_another_origin_is_refused_in_one_line(project):
    (line,) = project.cli("gist", "fetch", "file:///weather.py", check=1).stderr.splitlines()
    assert "not a GitHub gist" in line


def test_options_and_the_token_reach_the_fetch(project, monkeypatch, capsys):
    def transport(url, headers, most_bytes):
        content = f'"""Fetched with {headers["Authorization"]}."""\n__repld_deps__ = ["httpx"]\n'
        return Reply(200, {}, json.dumps({"files": {"a.py": {"content": content}}}).encode())

    for name, value in (project.env | {"GITHUB_TOKEN": "secret\n"}).items():
        monkeypatch.setenv(name, value)
    parser = argparse.ArgumentParser()
    fetch.configure(parser)
    for options in ([], ["--force"], ["--global", "--name", "b"]):
        arguments = parser.parse_args(["abc123", *options], argparse.Namespace(project=project.path))
        assert fetch.run(arguments, transport) == 0
    assert "Nothing was run or installed" in capsys.readouterr().out
    rows = json.loads(project.sibling("other").cli("gist", "list", "--json", check=0).stdout)
    assert [(row["name"], row["origin"], row["description"]) for row in rows] == [
        ("b", "global", "Fetched with Bearer secret."),
        ("a", "linkable", "Fetched with Bearer secret."),
    ]
