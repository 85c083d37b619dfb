"""The bridge inside another program."""

import sys
from datetime import date

from mcp import Client, StdioServerParameters

from harness.pages import ROOT, run_program

EXAMPLES = ROOT / "examples/embedding"

CAREFUL_HOST = """
    import asyncio, logging, os, signal, sys
    import anyio
    from mcp import ClientSession
    from mcp.shared.memory import create_client_server_memory_streams

    def surroundings():
        return {
            "streams": (sys.stdin, sys.stdout, sys.stderr),
            "descriptors": [(os.fstat(fd).st_ino, os.get_blocking(fd)) for fd in (0, 1, 2)],
            "signals": {number: signal.getsignal(number) for number in signal.Signals},
            "mask": signal.pthread_sigmask(signal.SIG_BLOCK, []),
            "folder": os.getcwd(),
            "environment": dict(os.environ),
            "logging": (list(logging.root.handlers), logging.root.level, logging.root.manager.disable),
        }

    async def main():
        before = surroundings()
        from repld_bridge import Bridge

        async with Bridge(sys.argv[1]) as bridge, create_client_server_memory_streams() as (ours, theirs):
            async with anyio.create_task_group() as tasks, ClientSession(*ours) as session:
                tasks.start_soon(bridge.serve, *theirs)
                await session.initialize()
                noisy = "import os; os.chdir('/'); print('noise'); os.write(2, b'noise')"
                assert not (await session.call_tool("exec", {"code": noisy, "timeout": 30})).is_error
                assert (await session.call_tool("exec", {"code": "os._exit(3)", "timeout": 30})).is_error
                assert not (await session.call_tool("restart")).is_error
                assert surroundings() == before
                tasks.cancel_scope.cancel()
        assert surroundings() == before
        assert asyncio.all_tasks() == {asyncio.current_task()}

    os.dup2(1, 2)
    asyncio.run(main())
    print("untouched")
"""

LISTENING_HOST = """
    import asyncio
    from repld_bridge import Bridge

    async def main():
        async with Bridge() as bridge:
            with bridge.listening() as events:
                print((await anext(events))["content"])

    asyncio.run(main())
"""

TOOL_WATCHING_HOST = """
    import asyncio, pathlib
    from repld_bridge import Bridge

    async def main():
        changed = asyncio.Event()

        async def note():
            changed.set()

        async with Bridge() as bridge:
            bridge.on_tools_changed.append(note)
            await bridge.list_tools()
            pathlib.Path("gists").mkdir()
            pathlib.Path("maths.py").rename("gists/maths.py")
            await changed.wait()
            print((await bridge.list_tools())[-1].name)

    asyncio.run(main())
"""


async def test_a_bridge_leaves_its_host_alone(project):
    host = project.write("host.py", CAREFUL_HOST)
    assert await run_program(project, sys.executable, host, project.sibling("served").path) == "untouched\n"


async def test_one_process_serves_two_projects(project):
    paths = [project.sibling(name).path for name in ("north", "south")]
    output = await run_program(project, sys.executable, EXAMPLES / "two_projects.py", *paths)
    assert output.splitlines() == [f"A kernel runs in {path}" for path in paths]
    assert len({kernel["pid"] for kernel in project.kernels()}) == 2


async def test_a_host_adds_the_tools_to_its_own_server(project):
    script = str(EXAMPLES / "own_server.py")
    host = StdioServerParameters(command=sys.executable, args=[script], env=project.env, cwd=project.path)
    async with Client(host) as client:
        assert [tool.name for tool in (await client.list_tools()).tools][:2] == ["today", "exec"]
        assert date.fromisoformat((await client.call_tool("today")).content[0].text)
        assert (await client.call_tool("exec", {"code": "6 * 7", "timeout": 30})).content[0].text == "_1 = 42"
        assert (await client.call_tool("tomorrow")).is_error


async def test_a_host_follows_the_events_of_its_job(project):
    lines = (await run_program(project, sys.executable, EXAMPLES / "events.py")).splitlines()
    assert lines[:3] == ["part 1 of 3", "part 2 of 3", "part 3 of 3"]
    assert lines[-1].endswith("= 'all done'")


async def test_a_host_that_only_listens_gets_events(project):
    project.cli("exec", "@every(0.1)\ndef tick(): notify('tick')", check=0)
    assert await run_program(project, sys.executable, project.write("host.py", LISTENING_HOST)) == "tick\n"


async def test_a_host_hears_of_new_tools(project):
    project.write("maths.py", "def _tool_double(n: int): return 2 * n")
    assert await run_program(project, sys.executable, project.write("host.py", TOOL_WATCHING_HOST)) == "double\n"
