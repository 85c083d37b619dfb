"""What each host needs, and where it keeps it."""

from __future__ import annotations

import json
import os
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from repld_cli.installing.documents import ClaudeState, Document, Settings, TomlSettings
from repld_cli.installing.entries import Wish, own_json, register

# A hook ends with its host, or when the agent next uses repld. This is only for hosts that insist on a limit.
_HOOK_SECONDS = 7 * 24 * 3600
_HELD_TURN_SECONDS = 3600


@dataclass(frozen=True)
class Host:
    title: str
    program: str
    edit: Callable[[Wish], list[Document]]
    """Reads its files, and makes them agree with the wish, in memory."""
    about_waking: str = ""
    """What its user has to know, if it can be woken."""
    wakes_by_default: bool | None = True
    per_project: bool = False

    def changes(self, wish: Wish) -> list[Document]:
        return [document for document in self.edit(wish) if document.changes]


def _folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)


def _waking_by_exit_code(wish: Wish, host: str) -> str:
    """Exit code 2 wakes the model. A command that fails may also give 2, and would then wake it for ever."""
    return f'news=$({shlex.join(wish.hook(host))}) || exit 0; echo "$news" >&2; exit 2'


def _plugin(path: Path, wish: Wish, host: str, name: str) -> Document:
    document = Document(path)
    source = (Path(__file__).parent / "plugins" / name).read_text(encoding="utf-8")
    document.replace(source.replace("WAIT_COMMAND", json.dumps(wish.hook(host))) if wish.wakes else None)
    return document


def _claude(wish: Wish) -> list[Document]:
    # The server is not part of the plugin, where it would have another name, and so would its tools and its channel.
    state = ClaudeState(_folder("CLAUDE_CONFIG_DIR", "") / ".claude.json")
    register(state, "mcpServers", wish, type="stdio")
    plugin = _folder("CLAUDE_CONFIG_DIR", ".claude") / "skills/repld"
    command = _waking_by_exit_code(wish, "claude")
    # Without `async`, `claude -p` waits for the hook, and never ends.
    hook = {"type": "command", "command": command, "async": True, "asyncRewake": True, "timeout": _HOOK_SECONDS}
    manifest = {"name": "repld", "description": "Wakes an idle agent when repld has an event for it."}
    return [
        state,
        own_json(plugin / "hooks/hooks.json", {"hooks": {"Stop": [{"hooks": [hook]}]}}, wish.wakes),
        own_json(plugin / ".claude-plugin/plugin.json", manifest, wish.wakes),
    ]


def _codex(wish: Wish) -> list[Document]:
    home = _folder("CODEX_HOME", ".codex")
    config, hooks = TomlSettings(home / "config.toml"), Settings(home / "hooks.json")
    # Unless it is required, the first request goes without a server that takes a second to start.
    register(config, "mcp_servers", wish, required=True, env_vars=["XDG_RUNTIME_DIR", "VIRTUAL_ENV"])
    hook = {"type": "command", "command": f"{shlex.join(wish.hook('codex'))} || true"}
    wanted = {"hooks": [hook | {"async": True, "timeout": _HOOK_SECONDS}]}
    groups = hooks.get(["hooks", "Stop"], list) or []
    ours = next((index for index, group in enumerate(groups) if " wait --hook codex" in str(group)), len(groups))
    if wish.wakes and wanted not in groups:
        hooks.put(["hooks", "Stop", ours], wanted)
    elif not wish.wakes and ours < len(groups):
        hooks.delete(["hooks", "Stop", ours])
    return [config, hooks]


def _gemini(wish: Wish) -> list[Document]:
    home = _folder("GEMINI_CLI_HOME", "") / ".gemini"
    extension = home / "extensions/repld"
    settings, manifest = Settings(home / "settings.json"), Settings(extension / "gemini-extension.json")
    blank = json.dumps({"name": "repld", "version": "1.0.0"}, indent=2) + "\n"
    manifest.replace(manifest.text or blank if wish.command else None)
    # A server that was added by hand hides the extension's.
    register(settings if settings.get(["mcpServers", "repld"], dict) else manifest, "mcpServers", wish)
    hook = {"type": "command", "command": _waking_by_exit_code(wish, "gemini"), "timeout": _HELD_TURN_SECONDS * 1000}
    hooks = {"hooks": {"AfterAgent": [{"hooks": [hook]}]}}
    return [own_json(extension / "hooks/hooks.json", hooks, wish.wakes), manifest, settings]


def _opencode(wish: Wish) -> list[Document]:
    home = _folder("XDG_CONFIG_HOME", ".config") / "opencode"
    # It reads both files.
    files = [Settings(home / name) for name in ("opencode.json", "opencode.jsonc")]
    config = max(files, key=lambda file: (file.get(["mcp", "repld"], dict) is not None, file.text is not None))
    register(config, "mcp", wish, one_list=True, type="local")
    return [config, _plugin(home / "plugins/repld.js", wish, "opencode", "opencode.js")]


def _copilot(wish: Wish) -> list[Document]:
    # `copilot mcp add` would drop the file's comments, and a plugin's server would start in the plugin's folder.
    home = _folder("COPILOT_HOME", ".copilot")
    config = Settings(home / "mcp-config.json")
    register(config, "mcpServers", wish, type="local", tools=["*"])
    return [config, _plugin(home / "extensions/repld/extension.mjs", wish, "copilot", "copilot.mjs")]


def _editor(file: str, section: str) -> Callable[[Wish], list[Document]]:
    def edit(wish: Wish) -> list[Document]:
        config = Settings(Path(wish.options["--project"], file))
        register(config, section, wish, type="stdio")
        return [config]

    return edit


HOSTS = {
    "claude": Host("Claude Code", "claude", _claude, "An event wakes an idle agent."),
    "codex": Host("Codex", "codex", _codex, "An event wakes an idle agent once you have trusted the hook, in /hooks."),
    "gemini": Host(
        "Gemini CLI",
        "gemini",
        _gemini,
        "A turn stays open while the agent's tasks run, and an event continues it.",
        wakes_by_default=None,
    ),
    "opencode": Host("OpenCode", "opencode", _opencode, "An event wakes an idle agent."),
    "copilot": Host(
        "Copilot CLI", "copilot", _copilot, "Under `copilot --experimental`, an event wakes an idle agent."
    ),
    "cursor": Host("Cursor", "cursor", _editor(".cursor/mcp.json", "mcpServers"), per_project=True),
    "vscode": Host("VS Code", "code", _editor(".vscode/mcp.json", "servers"), per_project=True),
}
