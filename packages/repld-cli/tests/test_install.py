"""`repld install` on files. tests-integration/hosts has the real hosts read them."""

import os
import tomllib

import pytest

from repld_cli.installing import jsonc
from repld_cli.installing.programs import Program
from repld_cli.main import main

JSON = (
    '\ufeff{\r\n\t// caf\xe9\r\n\t"SECTION": {\r\n\t\t"mine": {"token": "SECRET"} // why\r\n\t},\r\n\t"b": 1,\r\n}\r\n'
)
TOML = '# caf\xe9\r\n[mcp_servers.mine]\r\ntoken = "SECRET" # why\r\n\r\n# about b\r\n[b]\r\nc = 1\r\n'
FILES = {
    "claude": (".claude.json", "mcpServers"),
    "codex": (".codex/config.toml", "mcp_servers"),
    "opencode": (".config/opencode/opencode.jsonc", "mcp"),
    "copilot": (".copilot/mcp-config.json", "mcpServers"),
    "cursor": ("project/.cursor/mcp.json", "mcpServers"),
    "vscode": ("project/.vscode/mcp.json", "servers"),
}


class Home:
    def __init__(self, path, capsys):
        self.path = path
        self._capsys = capsys

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_bytes(text.encode())
        return self.path / name

    def files(self):
        return {str(path.relative_to(self.path)): path.read_bytes() for path in self.path.rglob("*") if path.is_file()}

    def settings(self, name):
        text = (self.path / name).read_text(encoding="utf-8-sig")
        return tomllib.loads(text) if name.endswith(".toml") else jsonc.loads(text)

    def install(self, *arguments, code=0):
        assert main(["install", *arguments]) == code
        return "".join(self._capsys.readouterr())


@pytest.fixture
def home(tmp_path, monkeypatch, capsys):
    (tmp_path / "project").mkdir()
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path), "PATH": str(tmp_path / "bin")})
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setattr(Program, "try_out", lambda self: None)  # which would import the SDK each time
    monkeypatch.setattr("gc.freeze", lambda: None)
    return Home(tmp_path, capsys)


@pytest.mark.parametrize("host", FILES)
def test_it_adds_once_and_removes_without_a_trace(home, host):
    name, section = FILES[host]
    path = home.write(name, TOML if host == "codex" else JSON.replace("SECTION", section))
    path.chmod(0o600)
    before, mine = home.files(), home.settings(name)

    planned = home.install(host, "--print")
    assert str(path) in planned and "bridge" in planned and "SECRET" not in planned
    assert home.files() == before

    assert f"Set {section}.repld in {path}" in home.install(host)
    after, settings = home.files(), home.settings(name)
    assert "'bridge'" in str(settings[section].pop("repld")) and settings == mine
    assert after[name].count(b"\n") == after[name].count(b"\r\n") and path.stat().st_mode & 0o777 == 0o600
    assert not any(word in text.lower() for text in after.values() for word in (b"approv", b"trust", b"allow"))

    assert "Nothing to change" in home.install(host) and home.files() == after
    home.install(host, "--remove")
    left = home.files()
    assert jsonc.loads(left.pop(".codex/hooks.json", b"{}").decode()) in ({}, {"hooks": {"Stop": []}})
    assert left == before
    assert "Nothing to change" in home.install(host, "--remove")


@pytest.mark.parametrize("host", FILES)
@pytest.mark.parametrize("text", ['{"broken": ', "[]", '{"SECTION": []}', "SECTION = 1"])
def test_a_file_that_cannot_be_read_is_left_alone(home, host, text):
    name, section = FILES[host]
    path = home.write(name, text.replace("SECTION", section))
    before = home.files()
    assert f"Nothing was changed, since {path} cannot be used" in home.install(host, code=1)
    assert home.files() == before


def test_what_its_user_set_on_the_server_stays(home):
    entry = '[mcp_servers.repld]\ncommand = "repld" # old\nargs = ["bridge", "--python", "a"]\nenv_vars = ["MINE"]\n'
    path = home.write(".codex/config.toml", entry + "required = false\n[mcp_servers.repld.env]\nA = '1'\n\n# b\n[b]\n")
    home.install("codex", "--project", ".")
    server = home.settings(".codex/config.toml")["mcp_servers"]["repld"]
    assert os.path.isabs(server.pop("command")) and "# old" in path.read_text()
    assert server == {
        "args": ["bridge", "--python", "a", "--project", str(home.path / "project")],
        "env_vars": ["MINE", "XDG_RUNTIME_DIR", "VIRTUAL_ENV"],
        "required": False,
        "env": {"A": "1"},
    }
    home.install("codex", "--remove")
    assert path.read_text() == "\n# b\n[b]\n"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('[mcp_servers.repld]\ncommand = "ssh"\nargs = ["big", "repld bridge"]\n', "does not run `repld bridge`"),
        ('[mcp_servers.repld]\ncommand = "ssh"\nargs = ["big", "repld", "bridge"]\n', "does not run `repld bridge`"),
        ('mcp_servers = {mine = {command = "a"}}\n', "under its own heading"),
    ],
)
def test_what_it_cannot_edit_safely_is_refused(home, text, reason):
    home.write(".codex/config.toml", text)
    assert reason in home.install("codex", code=1)
    assert home.files() == {".codex/config.toml": text.encode()}


def test_other_hooks_stay_and_a_link_is_followed(home):
    mine = {"hooks": [{"type": "command", "command": "true"}]}
    target = home.write("dotfiles/hooks.json", jsonc.put("{}", ["hooks", "Stop", 0], mine))
    (home.path / ".codex").mkdir()
    (home.path / ".codex/hooks.json").symlink_to(target)
    home.install("codex")
    assert len(home.settings("dotfiles/hooks.json")["hooks"]["Stop"]) == 2
    home.install("codex", "--no-wake")
    assert home.settings("dotfiles/hooks.json") == {"hooks": {"Stop": [mine]}}


def test_what_a_running_host_writes_during_the_install_stays(home, monkeypatch):
    home.write(".claude.json", '{"sessions": 1}')
    monkeypatch.setattr(Program, "try_out", lambda self: home.write(".claude.json", '{"sessions": 2}'))
    home.install("claude")
    settings = home.settings(".claude.json")
    assert settings["sessions"] == 2 and "repld" in settings["mcpServers"]


def test_geminis_hook_is_opt_in(home):
    manifest, hooks = (f".gemini/extensions/repld/{name}" for name in ("gemini-extension.json", "hooks/hooks.json"))
    home.install("gemini")
    assert set(home.files()) == {manifest}
    home.install("gemini", "--wake")
    home.install("gemini")
    assert set(home.files()) == {manifest, hooks}
    home.install("gemini", "--remove")
    assert list((home.path / ".gemini/extensions").iterdir()) == []


def test_a_server_that_was_added_to_gemini_by_hand_is_the_one_that_changes(home):
    home.write(".gemini/settings.json", '{"mcpServers": {"repld": {"command": "repld", "args": ["bridge"]}}}')
    assert "Set mcpServers.repld.command in" in home.install("gemini")
    home.install("gemini", "--remove")
    assert home.files() == {".gemini/settings.json": b'{"mcpServers": {}}'}


def test_without_a_host_it_lists_those_found_and_runs_none(home):
    assert "No host was found" in home.install()
    home.write("bin/code", "not a program").chmod(0o755)
    assert f"vscode  VS Code  {home.path}/bin/code" in home.install()
