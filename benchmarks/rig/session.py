"""An agent's side of MCP."""

from __future__ import annotations

import json
import subprocess
from typing import Any

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}


class Session:
    """MCP over bare pipes, so that no client library's cost is in the figures."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        self.pid = process.pid
        self.pushes: list[str] = []
        self._input, self._output = process.stdin, process.stdout
        self._last_id = 0
        self.hello = self.request("initialize", HELLO)
        self._send({"method": "notifications/initialized"})

    def request(self, method: str, params: dict[str, Any]) -> Any:
        self._last_id += 1
        self._send({"id": self._last_id, "method": method, "params": params})
        while (message := self._receive()).get("id") != self._last_id:
            pass
        if "error" in message:
            raise RuntimeError(f"{method} failed: {message['error']}")
        return message["result"]

    def call(self, tool: str, expect: str = "", /, *, fails: bool = False, **arguments: object) -> str:
        """The text of a tool's reply, which must contain `expect`, and be an error only if it `fails`."""
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        text = "\n".join(block["text"] for block in result["content"])
        if result.get("isError", False) != fails or expect not in text:
            raise RuntimeError(f"{tool}({arguments}) should have given {expect!r}: {text[-2000:]}")
        return text

    def exec(self, code: str, expect: str = "", *, fails: bool = False) -> str:
        return self.call("exec", expect, fails=fails, code=code, timeout=120)

    def number(self, expression: str) -> float:
        return float(self.exec(f"print('<', {expression}, '>')").partition("< ")[2].partition(" >")[0])

    def wait_for_push(self, containing: str) -> None:
        while not any(containing in push for push in self.pushes):
            self._receive()
        self.pushes.clear()

    def _send(self, message: dict[str, Any]) -> None:
        self._input.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._input.flush()

    def _receive(self) -> dict[str, Any]:
        line = self._output.readline()
        message: dict[str, Any] = json.loads(line)
        if "id" not in message:
            self.pushes.append(line.decode())
        return message
