"""What the bridge tells a host, in both eras of MCP, and what that costs the model."""

import json
import re

import pytest
from mcp import Client, MCPError
from mcp_types import Implementation

from harness import RawBridge
from harness.raw import HELLO
from repld_bridge import Bridge
from repld_bridge.hosts import host_named


@pytest.fixture
def sandboxed(project, monkeypatch):
    """This process, as the project's user."""
    for name in ("HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, project.env[name])
    return project


async def test_the_instructions_and_the_tools_fit_their_budget(sandboxed):
    async with Bridge(sandboxed.path) as bridge:
        instructions, tools = bridge.instructions(), await bridge.list_tools()
    listing = json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools])
    assert len(instructions) + len(listing) < 3900
    assert max(len(tool.description) for tool in tools) <= 2048  # where some hosts cut
    for essential in ("defer(", "confirm(", "browser.get(", "repld.help()", "take effect at once", "repld.restore("):
        assert listing.count(essential) == 1 and essential not in instructions
    for tool in tools:
        unexplained = set(tool.input_schema["properties"]) - set(re.findall(r"`(\w+)`", tool.description))
        assert unexplained <= {"code", "task_id", "kernel"}


@pytest.mark.parametrize(("mode", "no_resource"), [("legacy", -32002), ("auto", -32602)])
async def test_errors_capabilities_and_the_hosts_name_in_each_era(sandboxed, mode, no_resource):
    host = Implementation(name="opencode", version="1")
    async with Bridge(sandboxed.path) as bridge, Client(bridge.server, mode=mode, client_info=host) as client:
        resources = client.server_capabilities.resources
        assert not resources.subscribe and not resources.list_changed
        with pytest.raises(MCPError, match="no tool 'absent'") as refusal:
            await client.call_tool("absent", {})
        assert refusal.value.code == -32602
        for uri in ("repld://absent", "repld://docs/absent", "repld://gists/absent"):
            with pytest.raises(MCPError) as refusal:
                await client.read_resource(uri)
            assert (refusal.value.code, refusal.value.data) == (no_resource, {"uri": uri})
        assert bridge.agent.client.name == "agent (opencode)"
        assert bridge.agent.patience == float("inf")  # an embedded bridge keeps its caller's timeout
        assert (await bridge.call_tool("absent")).is_error


def test_a_probe_does_not_rule_out_the_handshake(project):
    bridge = RawBridge(project, "--no-channels")
    envelope = {"protocolVersion": "2026-07-28", "clientInfo": HELLO["clientInfo"], "clientCapabilities": {}}
    meta = {f"io.modelcontextprotocol/{name}": value for name, value in envelope.items()}
    probe = bridge.send("server/discover", {"_meta": meta})
    with bridge:
        assert "2026-07-28" in bridge.receive(probe)["result"]["supportedVersions"]
        assert bridge.hello["protocolVersion"] == HELLO["protocolVersion"]
        assert bridge.call("wait", timeout=0).startswith("No events")


@pytest.mark.parametrize(
    ("name", "version", "seconds"),
    [("unheard-of", "9", 50), ("codex-mcp-client", "0.177.4", 280), ("codex-mcp-client", "0.98.0", 50)],
)
def test_only_a_version_that_is_known_to_wait_longer_is_kept_waiting(name, version, seconds):
    assert host_named(name, version).patience == seconds


async def test_the_manual_is_in_reach_without_resources(kernel):
    assert "\ngates: " in await kernel.run("repld.help()")
    assert await kernel.run("repld.help('gates')") == (await kernel.resource("repld://docs/gates")).rstrip("\n")
    assert "The topics are: " in (await kernel.exec("repld.help('absent')")).text
    assert await kernel.value("'help' not in repld.__all__")
