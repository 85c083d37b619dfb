"""The SDK's message streams, on non-blocking pipes.

The SDK's own transport hops to a thread for every read and write, which costs more than a cell. It also does not say
when a reply has been written, and until then a result has to be kept for the next agent.
"""

from __future__ import annotations

import asyncio
import json
import os
from collections import deque
from collections.abc import Callable
from typing import Self

import anyio
import mcp_types as types
from mcp.shared.message import SessionMessage
from pydantic import ValidationError
from pydantic_core import PydanticSerializationError

from repld_kernel.errors import RepldError
from repld_kernel.protocol import wire


class _Stream:
    def __init__(self, fd: int) -> None:
        self._fd = fd
        os.set_blocking(fd, False)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        os.set_blocking(self._fd, True)


class PipeWriter(_Stream):
    def __init__(self, fd: int, on_reply: Callable[[object], None]) -> None:
        super().__init__(fd)
        self._on_reply = on_reply
        self._broken = False
        self._unsent = bytearray()
        self._flushed = asyncio.Event()

    async def send(self, item: SessionMessage, /) -> None:
        try:
            text = item.message.model_dump_json(by_alias=True, exclude_unset=True)
        except PydanticSerializationError:  # a lone surrogate, echoed from a request
            text = json.dumps(item.message.model_dump(by_alias=True, exclude_unset=True))
        backlog = bool(self._unsent)
        self._unsent += text.encode() + b"\n"
        if not backlog:
            self._write()
            if self._unsent:
                # The loop finishes the line even if this sender is cancelled.
                self._flushed.clear()
                asyncio.get_running_loop().add_writer(self._fd, self._write_more)
        if self._unsent:
            await self._flushed.wait()
        if isinstance(item.message, types.JSONRPCResponse) and not self._broken:
            self._on_reply(item.message.id)

    def _write(self) -> None:
        try:
            del self._unsent[: os.write(self._fd, self._unsent)]
        except BlockingIOError:
            pass
        except OSError:
            self._broken = True  # the host has gone, and the reader is about to see that
            self._unsent.clear()

    def _write_more(self) -> None:
        self._write()
        if not self._unsent:
            asyncio.get_running_loop().remove_writer(self._fd)
            self._flushed.set()

    async def aclose(self) -> None:
        asyncio.get_running_loop().remove_writer(self._fd)
        await super().aclose()


class PipeReader(_Stream):
    def __init__(self, fd: int, writer: PipeWriter) -> None:
        super().__init__(fd)
        self._writer = writer
        self._splitter = wire.Lines()
        self._lines: deque[bytes | None] = deque()
        self._ended = False
        self._arrived = asyncio.Event()
        asyncio.get_running_loop().add_reader(fd, self._read)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> SessionMessage:
        try:
            return await self.receive()
        except anyio.EndOfStream:
            raise StopAsyncIteration from None

    async def receive(self) -> SessionMessage:
        while self._lines or not self._ended:
            if not self._lines:
                self._arrived.clear()
                await self._arrived.wait()
            elif message := await self._parse(self._lines.popleft()):
                return message
        raise anyio.EndOfStream

    async def aclose(self) -> None:
        asyncio.get_running_loop().remove_reader(self._fd)
        await super().aclose()

    def _read(self) -> None:
        data = wire.read_ready(self._fd)
        if data is None:
            return
        self._lines.extend(self._splitter.feed(data or b"\n"))
        if not data:
            self._ended = True
            asyncio.get_running_loop().remove_reader(self._fd)
        self._arrived.set()

    async def _parse(self, line: bytes | None) -> SessionMessage | None:
        """The message on `line`. A malformed one is answered here."""
        if line is not None and line.isspace():
            return None
        try:
            raw = wire.decode(line)
        except RepldError as error:
            await self._refuse(None, types.PARSE_ERROR, str(error))
            return None
        try:
            if "id" in raw and "method" in raw:
                return SessionMessage(types.JSONRPCRequest.model_validate(raw, by_name=False))
            return SessionMessage(types.jsonrpc_message_adapter.validate_python(raw, by_name=False))
        except ValidationError:
            request_id = raw.get("id") if type(raw.get("id")) in (int, str) else None
            await self._refuse(request_id, types.INVALID_REQUEST, "The message is not valid JSON-RPC 2.0.")
            return None

    async def _refuse(self, request_id: types.RequestId | None, code: int, reason: str) -> None:
        error = types.JSONRPCError(jsonrpc="2.0", id=request_id, error=types.ErrorData(code=code, message=reason))
        await self._writer.send(SessionMessage(error))
