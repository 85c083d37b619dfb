"""MCP clients that we did not write."""

import json
import subprocess

import pytest

from harness import REPLD
from harness.installing import RESOLVED_AT, program, run
from harness.pages import ROOT, run_program

CLIENTS = ROOT / "tests-integration/shipping/clients"
HANDSHAKE_ERA, NEW_ERA = "2025-11-25", "2026-07-28"
TOOLS = ["exec", "get_task", "cancel", "wait", "restart"]


@pytest.fixture(scope="module")
def node():
    """Node.js, with the clients installed."""
    node, npm = program("node"), program("npm")
    if int(run(node, "--print", "parseInt(process.versions.node)")) < 20:
        pytest.skip("the clients need Node.js 20 or newer")
    if subprocess.run([npm, "ls"], cwd=CLIENTS, capture_output=True).returncode != 0:
        options = ["--no-package-lock", "--ignore-scripts", "--no-audit", f"--before={RESOLVED_AT}"]
        run(npm, "install", *options, cwd=CLIENTS)
    return node


async def test_the_typescript_client_lands_on_the_handshake_and_gets_a_push(node, project):
    seen = json.loads(await run_program(project, node, CLIENTS / "negotiate.mjs", REPLD, "bridge"))
    assert (seen["version"], seen["channels"], seen["tools"]) == (HANDSHAKE_ERA, True, TOOLS)
    assert seen["heard"]["meta"]["kind"] == "task_done"
    assert seen["heard"]["content"].endswith("= 42")


async def test_the_typescript_client_takes_the_new_era_when_there_are_no_channels(node, project):
    seen = json.loads(await run_program(project, node, CLIENTS / "negotiate.mjs", REPLD, "bridge", "--no-channels"))
    assert (seen["version"], seen["channels"], seen["tools"]) == (NEW_ERA, False, TOOLS)
    assert seen["heard"]["content"].endswith("= 42")


async def test_the_inspector_finds_its_variables_on_its_next_run(node, project):
    server = {"command": REPLD, "args": ["bridge"], "env": project.env}
    config = project.write("servers.json", json.dumps({"mcpServers": {"repld": server}}))
    inspector = [node, CLIENTS / "node_modules/.bin/mcp-inspector", "--cli", "--config", config, "--server", "repld"]

    async def inspect(*arguments):
        return json.loads(await run_program(project, *inspector, "--method", *arguments))

    reply = await inspect("tools/call", "--tool-name", "exec", "--tool-arg", "code=(answer := 6 * 7)", "timeout=30")
    assert reply["content"][0] == {"type": "text", "text": "_1 = 42"}
    assert "answer" in (await inspect("resources/read", "--uri", "repld://vars"))["contents"][0]["text"]


@pytest.mark.parametrize(
    ("mode", "arguments", "version"),
    [("legacy", [], HANDSHAKE_ERA), ("legacy", ["--no-channels"], HANDSHAKE_ERA), ("auto", ["--no-channels"], NEW_ERA)],
)
async def test_the_python_client_in_both_eras(connect, mode, arguments, version):
    agent = await connect(*arguments, mode=mode)
    assert agent.client.protocol_version == version
    assert [tool.name for tool in (await agent.client.list_tools()).tools] == TOOLS
    spinning = await agent.begin("answer = 42\nwhile True: pass", at="while")
    assert (await agent.cancel(spinning))["cancelled"]
    assert await agent.value("answer") == 42
    assert "answer" in await agent.resource("repld://vars")
