"""Long calls, the `wait` tool, and what looking at a task costs."""

import asyncio
import json

import pytest

from harness import RawBridge, eventually
from harness.raw import HELLO

HOLD = "import asyncio; go = asyncio.Event()"


async def test_a_call_is_answered_before_its_host_gives_up_and_the_cell_runs_on(connect):
    agent = await connect("--reply-within", "0.3")
    await eventually(lambda: agent.exec(HOLD))
    task_id = (await agent.exec("await go.wait(); 'late'", timeout=3600)).json["task_id"]
    assert (await agent.task(task_id, wait=3600))["done"] is False
    assert (await agent.call("wait", timeout=3600)).text.startswith("No events in 0.3 s.")
    await agent.exec("go.set()")
    assert (await agent.push(kind="task_done", task_id=task_id)).content.endswith("'late'")


async def test_a_call_that_asks_for_progress_gets_it(shared_agent):
    await shared_agent.run(HOLD)
    reported = asyncio.Event()

    async def report(progress, total, message):
        reported.set()

    arguments = {"code": "await go.wait()", "timeout": 30}
    call = asyncio.create_task(shared_agent.client.call_tool("exec", arguments, progress_callback=report))
    await reported.wait()
    await shared_agent.run("go.set()")
    assert (await call).meta["done"]


async def test_nothing_that_is_read_only_starts_a_kernel(project, agent):
    project.write("repld_init.py", "open('ran', 'w').close()")
    project.write("gists/eager.py", '"""Eager."""\nopen("ran", "w").close()')
    tools = (await agent.client.list_tools()).tools
    calls = {"get_task": {"task_id": "label"}, "wait": {"timeout": 0}}
    assert [tool.name for tool in tools if tool.annotations and tool.annotations.read_only_hint] == list(calls)
    replies = [await agent.call(name, **arguments) for name, arguments in calls.items()]
    assert replies[1].text == "No events in 0 s.\nNo kernel is running; `exec` starts one."
    for resource in (await agent.client.list_resources()).resources:
        await agent.resource(resource.uri)
    assert project.kernels() == [] and not (project.path / "ran").exists()

    waiting = asyncio.create_task(agent.call("wait"))
    await asyncio.to_thread(project.cli, "start", check=0)
    assert "[init_loaded]" in (await waiting).text


async def test_wait_shows_what_a_stopped_kernel_left_and_only_once(project, connect):
    project.cli("exec", "notify('left behind')", check=0)
    project.cli("stop", check=0)
    agent = await connect()
    assert (await agent.call("wait")).text == "[notify] left behind"
    assert project.kernels() == []
    assert "left behind" not in (await agent.exec("1")).digest


async def test_a_wait_that_times_out_says_what_ended_and_what_runs(kernel):
    await kernel.call("wait", timeout=0)
    server, job = await kernel.value("[defer(__import__('asyncio').sleep(n), f'job {n}') for n in (60, 0)]")
    await kernel.push(kind="task_done", task_id=job)
    await kernel.run("'a subagent'")
    assert (await kernel.call("wait", timeout=0)).text.splitlines()[1:] == [
        f"Ended since the last `wait`, and reported in other replies: {job} (job 0) done.",
        f"Still running: {server} (job 60).",
    ]
    assert job not in (await kernel.call("wait", timeout=0)).text


@pytest.fixture
def gemini(project, monkeypatch):
    monkeypatch.setitem(HELLO, "clientInfo", {"name": "gemini-cli-mcp-client", "version": "0.72.0"})
    with RawBridge(project) as bridge:
        bridge.call("exec", code="1", timeout=30)
        yield bridge


def test_a_wait_that_was_abandoned_without_a_word_swallows_nothing(project, gemini):
    def begin_wait():
        request = gemini.send("tools/call", {"name": "wait", "arguments": {"timeout": 60}})
        gemini.call("get_task", task_id="ambient")  # by now it blocks
        return request

    abandoned = begin_wait()
    project.cli("exec", "notify('first')", check=0)
    gemini.receive(abandoned)
    assert "[notify] first" in gemini.call("wait", timeout=0)
    assert "first" not in gemini.call("wait", timeout=0)

    both = [begin_wait(), begin_wait()]
    project.cli("exec", "notify('second')", check=0)
    assert [gemini.receive(request)["result"]["content"][0]["text"] for request in both] == ["[notify] second"] * 2


async def test_identical_events_fold_and_keep_their_latest_place(kernel):
    reply = await kernel.exec("for state in ['up'] * 12 + ['down', 'up']: notify(state)")
    assert reply.digest == "Events:\n[notify] down\n[notify \N{MULTIPLICATION SIGN}13] up"
    kernel.project.cli("exec", "for _ in range(3): notify('x' * 5000)", check=0)
    await eventually(lambda: len(kernel.pushed("xxx")) == 3)
    assert (await kernel.call("wait")).text == "[notify \N{MULTIPLICATION SIGN}3] " + "x" * 5000


async def test_an_offset_gives_only_newer_output(shared_agent):
    await shared_agent.run("""
        import asyncio
        lines = asyncio.Queue()
        async def serve():
            while line := await lines.get():
                print(line)
        defer(serve(), 'api')
    """)

    async def look_after(line, offset):
        await shared_agent.run(f"lines.put_nowait({line})")

        async def grown():
            seen = (await shared_agent.call("get_task", task_id="api", offset=offset)).json
            return seen["text"] and seen

        return await eventually(grown)

    first = await look_after("'caf\\xe9'", 0)
    second = await look_after("'two'", first["offset"])
    assert (first["text"], second["text"]) == ("caf\xe9\n", "two\n")
    flood = await look_after("'start' + '.' * 1_000_000 + 'end'", second["offset"])
    assert flood["truncated"] and len(flood["text"]) <= 8000
    assert flood["text"].startswith("start") and "two" not in flood["text"]
    assert "is past the" in (await shared_agent.call("get_task", task_id="api", offset=10**9)).text


async def test_a_label_stands_for_its_task(kernel):
    start = "defer(__import__('asyncio').sleep(60), 'api')"
    old, new = await kernel.value(f"[{start}, {start}]")
    refusal = await kernel.call("cancel", task_id="api")
    assert refusal.is_error and f"{old}, {new}" in refusal.text
    await kernel.cancel(new)
    assert (await kernel.task("api"))["task_id"] == old
    assert json.loads(kernel.project.cli("tasks", "cancel", "api", "--json", check=0).stdout)["task_id"] == old
    assert (await kernel.task("api"))["state"] == "cancelled"


async def test_a_crashs_stack_is_shown_once(kernel):
    reply = await kernel.exec("import ctypes; precious = 1\nctypes.string_at(0)")
    assert (reply.text + reply.digest).count("in string_at") == 1
    assert "[kernel_crashed] The kernel died" in reply.digest

    task_id = await kernel.begin(
        "import ctypes, os\nwhile not os.path.exists('go'): __import__('time').sleep(0.01)\nctypes.string_at(0)"
    )
    watching = asyncio.create_task(kernel.call("get_task", task_id=task_id, wait=30))
    await kernel.task("ambient")
    kernel.project.write("go", "")
    reply = await watching
    assert (reply.text + reply.digest).count("in string_at") == 1
