"""Each host, pointed at the mock model. A test plays the model, and sees what a model would."""

import json
import queue
import signal
import subprocess

import pytest

from harness.hosts.dialects import ToolCall
from harness.project import PATIENCE
from repld_kernel.processes import send_signal

KEY = "a-made-up-key"
OPENING = "Begin."


class Session:
    name: str
    prefix: str
    """Of the host's names for repld's tools."""
    headless: tuple[str, ...]
    """Runs one turn, and ends."""
    known_by = OPENING
    """What the command lines of a lasting session's own processes have."""

    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.prompt = None
        self.configure(sandbox, sandbox.model.url)

    def configure(self, sandbox, url):
        raise NotImplementedError

    def start_once(self, *options):
        self.process = self.sandbox.start(self.name, *options, *self.headless)
        return self.next_prompt()

    def start_lasting(self):
        """A session that stays open when its turn ends."""
        raise NotImplementedError

    def kill(self):
        """End the host's own processes with no warning, and leave what they started to notice."""
        for pid in self.sandbox.running(self.known_by):
            send_signal(pid, signal.SIGKILL)

    def connected(self):
        """The first prompt that has repld's tools. On a busy machine a host may begin without them."""
        self.sandbox.until(lambda: "No events" in self.call("wait", timeout=0).news)
        return self.prompt

    def next_prompt(self, patience=3 * PATIENCE):
        try:
            self.prompt = self.sandbox.model.prompts.get(timeout=patience)
        except queue.Empty:
            pytest.fail(f"{self.name} sent its model nothing. It shows:\n{self.sandbox.screen()}")
        return self.prompt

    def say(self, turn):
        self.prompt.answer.set_result(turn)

    def call(self, tool, /, **arguments):
        """The prompt that brings the tool's reply."""
        self.say(self.repld_call(tool, arguments))
        return self.next_prompt()

    def use(self, tool, /, **arguments):
        """As `call`, for one of the host's own tools."""
        self.say(ToolCall(tool, arguments))
        return self.next_prompt()

    def exec(self, code, timeout=PATIENCE):
        return self.call("exec", code=code, timeout=timeout)

    def repld_call(self, tool, arguments):
        return ToolCall(self.prefix + tool, arguments)


class Claude(Session):
    name, prefix = "claude", "mcp__repld__"
    headless = ("--permission-mode=manual", "--allowedTools=mcp__repld,Agent", "--print", OPENING)
    known_by = "--input-format"

    def configure(self, sandbox, url):
        sandbox.env |= {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY}
        sandbox.env |= {f"DISABLE_{what}": "1" for what in ("AUTOUPDATER", "TELEMETRY", "ERROR_REPORTING")}

    def start_lasting(self):
        # Its terminal refuses to start without a network.
        streams = ["--input-format=stream-json", "--output-format=stream-json", "--verbose"]
        self.process = self.sandbox.start(self.name, *self.headless[:-1], *streams, stdin=subprocess.PIPE)
        opening = {"type": "user", "message": {"role": "user", "content": OPENING}}
        self.process.stdin.write(json.dumps(opening).encode() + b"\n")
        self.process.stdin.flush()
        return self.next_prompt()


class Codex(Session):
    name, prefix = "codex", "mcp__repld__"
    headless = ("exec", "--skip-git-repo-check", OPENING)
    known_by = "/bin/codex "
    approving = ("--config", 'mcp_servers.repld.default_tools_approval_mode="approve"')

    def configure(self, sandbox, url):
        sandbox.env["MOCK_KEY"] = KEY
        lines = [
            'model_provider = "mock"',
            "check_for_update_on_startup = false",
            "analytics.enabled = false",
            f'model_providers.mock = {{name = "mock", base_url = "{url}/v1", env_key = "MOCK_KEY"}}',
            f'projects."{sandbox.project.path}".trust_level = "trusted"',
        ]
        sandbox.write(".codex/config.toml", "\n".join(lines) + "\n")

    def start_once(self, *options, approves=True):
        return super().start_once(*options, *self.approving * approves)

    def start_lasting(self):
        with open(self.sandbox.project.home / ".codex/config.toml", "a") as config:  # for its daemon to read
            config.write('default_tools_approval_mode = "approve"\n')
        self.sandbox.start_on_terminal(self.name, OPENING)
        self.sandbox.press_while("\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} 1. Review hooks", "2")
        self.sandbox.press("Enter")
        return self.next_prompt()

    def repld_call(self, tool, arguments):
        call = f"tools.{self.prefix}{tool}({json.dumps(arguments)})"
        return self.script(f"for (const part of (await {call}).content) part.text ? text(part.text) : image(part)")

    @staticmethod
    def script(code):
        """Its model reaches every tool through JavaScript."""
        return ToolCall("exec", f'// @exec: {{"yield_time_ms": 120000}}\n{code}', "functions")


class Gemini(Session):
    name, prefix = "gemini", "mcp_repld_"
    headless = ("--model=gemini-3-pro-preview", "--approval-mode=yolo", "--prompt", OPENING)

    def configure(self, sandbox, url):
        sandbox.env |= {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
        }
        sandbox.write(".gemini/settings.json", settings)
        sandbox.write(".gemini/trustedFolders.json", {str(sandbox.project.path): "TRUST_FOLDER"})

    def start_lasting(self):
        return self.start_once()  # its hook holds the turn open


class OpenCode(Session):
    name, prefix = "opencode", "repld_"
    headless = ("run", OPENING)

    def configure(self, sandbox, url):
        sandbox.env |= {
            "ANTHROPIC_API_KEY": KEY,
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
        }
        # With any plugin, it first tries to fetch a package, and offline would keep trying for a minute.
        sandbox.env["npm_config_fetch_retries"] = "0"
        provider = {"anthropic": {"options": {"baseURL": f"{url}/v1"}}}
        settings = {"model": "anthropic/claude-sonnet-4-5", "provider": provider, "share": "disabled"}
        sandbox.write(".config/opencode/opencode.json", settings)

    def start_lasting(self):
        self.sandbox.start_on_terminal(self.name, "--prompt", OPENING)
        return self.next_prompt()


class Copilot(Session):
    name, prefix = "copilot", "repld-"
    headless = ("--disable-builtin-mcps", "--allow-all-tools", "--prompt", OPENING)

    def configure(self, sandbox, url):
        provider = {"BASE_URL": url, "TYPE": "anthropic", "API_KEY": KEY}
        sandbox.env |= {f"COPILOT_PROVIDER_{name}": value for name, value in provider.items()}
        sandbox.env |= {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false", "COPILOT_MODEL": "claude-sonnet-4.5"}

    def start_lasting(self):
        self.sandbox.start_on_terminal(self.name, *self.headless[:2], "--experimental", "--interactive", OPENING)
        self.sandbox.press_while("Do you trust the files in this folder?", "Enter")
        return self.next_prompt()


SESSIONS = [Claude, Codex, Gemini, OpenCode, Copilot]
