"""Awaits in a cell, beside the same coroutine under `asyncio.run` in a script."""

from __future__ import annotations

import statistics
from collections.abc import Iterator

import rig
from rig import Install, Row

LIBRARIES = ()
_LIMIT = 1.5
_ROUNDS = 3

_PROGRAM = """
import asyncio, socket, time

async def sleeps(count):
    for done in range(1, count + 1):
        await asyncio.sleep(0)
    return done

async def ping_pong(count, send, receive, echo):
    other = asyncio.create_task(echo())
    done = 0
    while done < count:
        await send(b"ping")
        done += 2 * (await receive() == b"ping")
    other.cancel()
    return done

async def queues(count):
    there, back = asyncio.Queue(), asyncio.Queue()
    async def echo():
        while True:
            await back.put(await there.get())
    return await ping_pong(count, there.put, back.get, echo)

async def sockets(count):
    (reader, writer), (far_reader, far_writer) = [await asyncio.open_connection(sock=s) for s in socket.socketpair()]
    async def send(data):
        writer.write(data)
    async def echo():
        while True:
            far_writer.write(await far_reader.readexactly(4))
    done = await ping_pong(count, send, lambda: reader.readexactly(4), echo)
    writer.close(), far_writer.close()
    return done

async def timed(work, count):
    start = time.perf_counter()
    assert await work(count) == count
    return (time.perf_counter() - start) * 1000
"""
# coroutine: (what is awaited, the usual number of awaits that suspend)
_WORK = {
    "sleeps": ("`sleep(0)`", 200_000),
    "queues": ("a queue between two tasks", 50_000),
    "sockets": ("a socket between two tasks", 20_000),
}


def measure(install: Install, scale: int) -> Iterator[Row]:
    with rig.project(install) as project, project.session() as session:
        session.exec(_PROGRAM)
        for work, (what, usual) in _WORK.items():
            count = usual * scale
            call = f"timed({work}, {count})"
            (project.path / "script.py").write_text(f"{_PROGRAM}\nprint(asyncio.run({call}))")
            rounds = [
                (session.number(f"await {call}"), float(project.shell("python script.py")))
                for _ in range(_ROUNDS if scale == 1 else 1)
            ]
            ours, theirs = map(statistics.median, zip(*rounds, strict=True))
            yield Row(f"{count:,} awaits of {what}, ms", "plain asyncio", ours, theirs, _LIMIT)
