"""The MCP surface."""

import asyncio
import json
import threading

from harness import RawBridge, eventually
from repld_bridge import Bridge


async def test_discovery_needs_no_kernel(project, agent):
    assert agent.client.protocol_version == "2025-11-25"
    assert agent.client.server_capabilities.experimental == {"claude/channel": {}}
    assert agent.client.server_capabilities.tools.list_changed
    tools = {tool.name: tool.input_schema for tool in (await agent.client.list_tools()).tools}
    assert list(tools) == ["exec", "get_task", "cancel", "wait", "restart"]
    assert tools["exec"]["properties"]["timeout"] == {"type": "number", "default": 2.0}
    assert tools["exec"]["required"] == ["code"] and list(tools["restart"]["properties"]) == ["keep", "force", "kernel"]
    assert await agent.resource("repld://tasks") == "[]"
    assert "No kernel" in await agent.resource("repld://vars")
    assert project.kernels() == []


async def test_requests_are_concurrent(kernel):
    await kernel.run("import threading; go, inside = threading.Event(), threading.Event()")
    slow = asyncio.create_task(kernel.run("inside.set(); go.wait(); 'released'"))
    await eventually(lambda: kernel.value("inside.is_set()"))
    running = [task for task in json.loads(await kernel.resource("repld://tasks")) if task["state"] == "running"]
    assert (await kernel.task(running[0]["task_id"]))["done"] is False
    await kernel.run("go.set()")
    assert (await slow).endswith("'released'")


async def test_cancelling_a_request_stops_its_cell_and_nothing_else(project):
    with RawBridge(project) as bridge:
        bystander = json.loads(bridge.call("exec", code="import time; time.sleep(60)", timeout=0))["task_id"]
        watcher = bridge.send("tools/call", {"name": "get_task", "arguments": {"task_id": bystander, "wait": 60}})
        code = "try:\n    state = 'spinning'\n    while True: pass\nfinally:\n    state = 'stopped'"
        spinner = bridge.send("tools/call", {"name": "exec", "arguments": {"code": code, "timeout": 60}})
        await eventually(lambda: "'spinning'" in bridge.call("exec", code="globals().get('state')"))
        assert bridge.request("ping", {})["result"] == {}
        for request in (watcher, spinner):
            bridge.notify("notifications/cancelled", {"requestId": request})
        await eventually(lambda: "'stopped'" in bridge.call("exec", code="state"))
        assert json.loads(bridge.call("get_task", task_id=bystander))["state"] == "running"


async def test_the_bridge_exits_with_its_stdin_and_leaves_the_cell_running(project, connect):
    with RawBridge(project) as bridge:
        bridge.call("exec", code="import threading; go, inside = threading.Event(), threading.Event()", timeout=30)
        bridge.send("tools/call", {"name": "exec", "arguments": {"code": "inside.set(); go.wait(); 7", "timeout": 60}})
        bridge.call("exec", code="inside.wait()", timeout=30)
        bridge.process.stdin.close()
        assert bridge.process.wait(30) == 0
    successor = await connect()
    await successor.run("go.set()")
    assert (await successor.push(kind="task_done", state="done")).content.endswith("= 7")


async def test_a_wait_that_is_cancelled_while_it_reads_pictures_loses_no_event(project, monkeypatch):
    for name in ("HOME", "XDG_RUNTIME_DIR"):
        monkeypatch.setenv(name, project.env[name])
    reading, released = threading.Event(), threading.Event()
    monkeypatch.setattr("repld_bridge.replies.picture_blocks", lambda paths: reading.set() or released.wait(30))
    async with Bridge(project.path, python=project.env.get("REPLD_PYTHON")) as bridge:
        code = "import threading, PIL.Image; go = threading.Event()\n"
        code += "defer(lambda: go.wait() and display(PIL.Image.new('L', (1, 1))), 'plot')"
        await bridge.call_tool("exec", {"code": code, "timeout": 30})
        waiting = asyncio.create_task(bridge.call_tool("wait"))
        project.cli("exec", "go.set()", check=0)
        await eventually(reading.is_set)
        waiting.cancel()
        await asyncio.wait([waiting])
        released.set()
        assert "(plot) finished" in (await bridge.call_tool("wait", {"timeout": 0})).content[0].text


async def test_the_connection_survives_a_restart(kernel):
    before = await kernel.value("(precious := __import__('os').getpid())")
    assert "Lost variables: precious" in (await kernel.call("restart")).text
    reply = await kernel.exec("precious")
    assert "NameError" in reply.text and reply.digest == ""
    assert await kernel.value("__import__('os').getpid()") != before


async def test_a_restart_that_its_host_cancels_still_keeps_the_variables_and_says_so(kernel):
    await kernel.run("""
        import atexit, os, time
        rows = [1]
        @atexit.register
        def linger():
            os.mkdir('exiting')
            while not os.path.exists('go'): time.sleep(0.01)
    """)
    restarting = asyncio.create_task(kernel.call("restart", keep=True))
    await eventually((kernel.project.path / "exiting").exists)
    restarting.cancel()
    await asyncio.wait([restarting])
    await kernel.client.list_tools()  # the bridge has read the cancel
    kernel.project.write("go", "")
    reply = await kernel.exec("rows")
    assert reply.text.endswith("= [1]") and "too late to stop. A fresh kernel is running" in reply.digest
