"""Floods, odd text, malformed messages and clients that stop reading."""

import json
import socket

from harness import RawBridge, eventually


async def test_a_flood_is_counted_for_the_agent_and_whole_in_the_log(kernel):
    await kernel.run("""
        import asyncio
        for n in range(10_000):
            notify(f'flood {n}')
            if n % 1000 == 0: defer(asyncio.sleep(0), 'amid the flood'); await asyncio.sleep(0.001)
    """)
    await kernel.push("flood 9999")
    floods = kernel.pushed("flood ")
    assert len(floods) < 500
    assert sum(int(push.meta.get("coalesced", 1)) for push in floods if "kind" not in push.meta) == 10_000
    await eventually(lambda: len(kernel.pushed(kind="task_done")) == 10)
    journal = next(kernel.project.runtime.rglob("journal.jsonl")).read_text()
    assert journal.count('"content":"flood ') == 10_000


async def test_a_flood_without_an_agent_keeps_its_count_and_its_completions(project, connect):
    code = "import threading\ndefer((go := threading.Event()).wait, 'job')\nfor n in range(10_000): notify(n)"
    project.cli("exec", code, check=0)
    project.cli("exec", "go.set()", check=0)
    agent = await connect()
    await agent.push(kind="task_done", label="job")
    await agent.push("9999")
    assert sum(int(push.meta.get("coalesced", 1)) for push in agent.pushes if "kind" not in push.meta) == 10_000


async def test_odd_text_is_escaped_or_kept(shared_agent):
    assert await shared_agent.run(r"print('a\ud800b\x00c')") == r"a\ud800b\x00c"
    assert await shared_agent.run(r"import os; os.write(1, b'\xff ok');") == r"\xff ok"
    assert await shared_agent.run("for byte in '€😀'.encode(): os.write(1, bytes([byte]))") == "€😀"
    assert (await shared_agent.exec(r"raise ValueError('\udcff')")).text.endswith(r"ValueError: \udcff")
    assert "null bytes" in (await shared_agent.exec("1\0")).text
    await shared_agent.run(r"globals()['odd\ud800'] = 1; defer(lambda: '\udc80', label='\ud800\n')")
    await shared_agent.push(kind="task_done", label=r"\ud800")
    assert r"odd\ud800" in await shared_agent.resource("repld://vars")


async def test_meta_of_any_type_or_key_arrives_as_strings(shared_agent):
    await shared_agent.run(r"""
        class Unprintable:
            def __str__(self): raise OSError
        meta = {'a-b': None, 'a b': [1], 'source': 2.5, 'é': b'x', '': Unprintable(), 'content': '\ud800'}
        notify({'n': 1}, **meta)
    """)
    assert (await shared_agent.push('{"n": 1}')).meta == {
        "a_b": "null",
        "a_b_": "[1]",
        "source_": "2.5",
        "_": "b'x'",
        "__": "<unprintable Unprintable>",
        "content": r"\ud800",
    }
    assert "limit is 100,000" in (await shared_agent.exec("notify('x' * 200_000)")).text


def test_malformed_messages_on_stdio_get_errors(project):
    with RawBridge(project) as bridge:
        for line, request_id, code in [
            (b"not json", None, -32700),
            (b"\xff\xfe", None, -32700),
            (b"[" * 100_000, None, -32700),
            (b"x" * 17_000_000, None, -32700),
            (b'{"id": 900}', 900, -32600),
            (b'{"jsonrpc": "2.0", "id": null, "method": "ping"}', None, -32600),
            (b'{"jsonrpc": "2.0", "id": 901, "method": "\\ud800"}', 901, -32601),
            (b'{"jsonrpc": "2.0", "id": 902, "method": "tools/call", "params": {"name": 5}}', 902, -32602),
        ]:
            bridge.write(line + b"\r\n")
            assert bridge.receive(request_id)["error"]["code"] == code, line[:50]
        assert "surrogate" in bridge.call("exec", code="'\ud800'", timeout=30).lower()
        assert "task" in bridge.call("get_task", task_id="\ud800")
        assert bridge.call("exec", code="print(6 * 7)", timeout=30) == "42"


async def test_malformed_messages_on_the_socket_get_errors(shared_agent):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(next(shared_agent.project.runtime.rglob("socket"))))
        replies = connection.makefile("rb")
        for line, told in [
            (b"not json", "not valid JSON"),
            (b"[1]", "not a JSON object"),
            (b"x" * 17_000_000, "over the limit"),
            (b'{"id": 1, "op": "Nothing"}', "no operation"),
            (b'{"id": 1, "op": "Exec", "args": {"code": 5}}', "no argument 'code' of type int"),
            (b'{"id": 1, "op": "Exec", "args": {"code": "1"}}', "needs deadline, task_id"),
            (b'{"id": 1, "op": "Exec", "args": {"code": "1", "task_id": "../x", "deadline": 0}}', "letters"),
            (b'{"id": 1, "op": "Exec", "args": {"code": "1", "task_id": "x", "deadline": NaN}}', "can wait"),
        ]:
            connection.sendall(line + b"\n")
            assert told in json.loads(replies.readline())["error"]
    assert await shared_agent.value("1") == 1


async def test_clients_that_stop_reading_delay_nobody_and_lose_no_completion(project, connect):
    agent = await connect()
    await agent.run("import threading; go = threading.Event()")
    with RawBridge(project) as deaf, socket.socket(socket.AF_UNIX) as follower:
        task_id = json.loads(deaf.call("exec", code="go.wait(); 'kept'", timeout=0))["task_id"]
        follower.connect(str(next(project.runtime.rglob("socket"))))
        follower.sendall(b'{"id": 1, "op": "Follow"}\n')
        await agent.run("for n in range(3000): notify('x' * 5000)\ngo.set()")
        await agent.finished(task_id)
        assert any("'kept'" in deaf.call("wait", timeout=5) for _ in range(400))
