import json

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "raw", "version": "1"}}


class RawBridge:
    """`repld bridge` on bare pipes, for what a well-behaved client would never send."""

    def __init__(self, project, *arguments):
        self.process = project.spawn("bridge", *arguments, stderr=None)
        self.notifications = []
        self._last_id = 0
        self._early = {}

    def __enter__(self):
        self.hello = self.request("initialize", HELLO)["result"]
        self.notify("notifications/initialized")
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.__exit__(*exception)

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def notify(self, method, params=None):
        self.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params or {}}).encode() + b"\n")

    def send(self, method, params):
        self._last_id += 1
        message = {"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params}
        self.write(json.dumps(message).encode() + b"\n")
        return self._last_id

    def receive(self, request_id):
        while request_id not in self._early:
            message = json.loads(self.process.stdout.readline())
            if "id" in message:
                self._early[message["id"]] = message
            else:
                self.notifications.append(message)
        return self._early.pop(request_id)

    def request(self, method, params):
        return self.receive(self.send(method, params))

    def call(self, tool, /, **arguments):
        """The text of a tool's reply."""
        return self.request("tools/call", {"name": tool, "arguments": arguments})["result"]["content"][0]["text"]
