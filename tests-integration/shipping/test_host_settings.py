"""Each host's settings in the manual start a bridge on the right project."""

import json
import os

import pytest
from mcp import Client, StdioServerParameters

from harness import REPLD
from harness.pages import ROOT, fences

PAGE = ROOT / "docs/hosts.md"


def local_arguments():
    settings = [json.loads(fence.code) for fence in fences(PAGE, "json")]
    servers = [servers["repld"] for each in settings for servers in each.values()]
    return sorted({tuple(server["args"]) for server in servers if server["command"] == "repld"})


@pytest.mark.parametrize("arguments", local_arguments(), ids=" ".join)
async def test_a_host_with_a_bare_environment_shares_the_terminals_kernel(project, arguments):
    folder = "/" if "--project" in arguments else project.path
    arguments = [each.replace("/path/to/project", str(project.path)) for each in arguments]
    env = {"PATH": os.defpath, "HOME": str(project.home), "XDG_RUNTIME_DIR": str(project.runtime)}
    async with Client(StdioServerParameters(command=REPLD, args=arguments, env=env, cwd=folder)) as client:
        await client.call_tool("exec", {"code": "answer = 42", "timeout": 30})
    assert project.cli("exec", "answer", check=0).stdout == "42\n"
