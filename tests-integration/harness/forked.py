"""`repld bridge` as a fork of a process that has imported it, which saves each test half a second."""

import multiprocessing
import os
import socket
import sys
from contextlib import asynccontextmanager, suppress

import anyio
from anyio.abc import UNIXSocketStream
from anyio.streams.buffered import BufferedByteReceiveStream
from mcp.shared.message import SessionMessage
from mcp_types import jsonrpc_message_adapter

from harness.project import PATIENCE
from repld_cli.main import main

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["pytest", "anyio._backends._asyncio", "repld_cli.main", "repld_cli.commands.bridge"])


@asynccontextmanager
async def forked_bridge(project, *arguments):
    """A transport for the SDK's client. The bridge has a socket as its standard streams, as under a Node.js host."""
    ours, theirs = socket.socketpair()
    process = _forks.Process(target=_become_bridge, args=(theirs, project.path, project.env, arguments), daemon=True)
    with theirs:
        process.start()
    arrive, read = anyio.create_memory_object_stream()
    write, leave = anyio.create_memory_object_stream()
    try:
        async with await UNIXSocketStream.from_socket(ours) as stream, anyio.create_task_group() as tasks:
            tasks.start_soon(_receive, BufferedByteReceiveStream(stream), arrive)
            tasks.start_soon(_send, leave, stream)
            yield read, write
            tasks.cancel_scope.cancel()
    finally:
        process.join(PATIENCE)
        assert process.exitcode == 0, f"the bridge's exit code is {process.exitcode}"


def _become_bridge(connection, folder, environment, arguments):
    os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for fd in (0, 1):
        os.dup2(connection.fileno(), fd)
    connection.close()
    with open(1, "w") as sys.stdout:
        sys.exit(main(["bridge", *arguments]))


async def _receive(stream, messages):
    async with messages:
        with suppress(anyio.IncompleteRead, anyio.BrokenResourceError):  # either end has closed
            while line := await stream.receive_until(b"\n", sys.maxsize):
                await messages.send(SessionMessage(jsonrpc_message_adapter.validate_json(line, by_name=False)))


async def _send(messages, stream):
    async with messages:
        async for each in messages:
            await stream.send(each.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")
