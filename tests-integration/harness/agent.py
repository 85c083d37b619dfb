import asyncio
import json
from textwrap import dedent

from mcp import Client, StdioServerParameters
from mcp.client.extension import ClientExtension, NotificationBinding
from pydantic import BaseModel

from harness.forked import forked_bridge
from harness.project import PATIENCE, REPLD, eventually


class Push(BaseModel):
    content: str
    meta: dict[str, str]


class Channel(ClientExtension):
    identifier = "test.repld/channel"

    def __init__(self):
        self.pushes = []

    def notifications(self):
        return [NotificationBinding(method="notifications/claude/channel", params_type=Push, handler=self._keep)]

    async def _keep(self, push):
        self.pushes.append(push)


class Reply:
    def __init__(self, result):
        self.result = result
        self.is_error = result.is_error
        self.meta = result.meta or {}
        self.text, *rest = [block.text for block in result.content if block.type == "text"]
        self.digest = "\n".join(text for text in rest if text.startswith("Events:"))
        self.notes = "\n".join(text for text in rest if "Events:" not in text[:8])
        self.images = [block for block in result.content if block.type == "image"]

    @property
    def json(self):
        return json.loads(self.text)

    def __repr__(self):
        return f"Reply({self.text!r}, is_error={self.is_error}, digest={self.digest!r})"


class Agent:
    """The SDK's client on a `repld bridge` process. With `spawn`, that is the installed command, as our own child."""

    def __init__(self, project, *arguments, mode="auto", spawn=False):
        self.project = project
        self._channel = Channel()
        self.pushes = self._channel.pushes
        self.notifications = []
        command = StdioServerParameters(command=REPLD, args=["bridge", *arguments], env=project.env, cwd=project.path)
        server = command if spawn else forked_bridge(project, *arguments)
        self.client = Client(server, mode=mode, extensions=[self._channel], message_handler=self._keep, cache=None)
        self._closing = asyncio.Event()

    async def open(self):
        # One task enters and leaves the client, as its cancel scopes require; a fixture's two halves would not.
        opened = asyncio.Event()

        async def hold():
            try:
                async with self.client:
                    opened.set()
                    await self._closing.wait()
            finally:
                opened.set()

        self._holder = asyncio.create_task(hold())
        await opened.wait()
        if self._holder.done():
            self._holder.result()
        return self

    async def close(self):
        self._closing.set()
        await self._holder

    async def call(self, tool, /, **arguments):
        return Reply(await self.client.call_tool(tool, arguments))

    async def exec(self, code, timeout=PATIENCE, **options):
        return await self.call("exec", code=dedent(code), timeout=timeout, **options)

    async def run(self, code, **options):
        """The text of a cell that must succeed."""
        reply = await self.exec(code, **options)
        assert reply.meta.get("done") and not reply.is_error, reply
        return reply.text

    async def value(self, expression, **options):
        """An expression's value, by way of JSON."""
        return json.loads(await self.run(f"print(__import__('json').dumps({expression}))", **options))

    async def begin(self, code, at=None, **options):
        """Start a long cell and return its task id; with `at`, once it has reached a line containing that."""
        reply = await self.exec(code, timeout=0, **options)
        assert reply.json["done"] is False, reply
        task_id = reply.json["task_id"]

        async def arrived():
            task = await self.task(task_id)
            assert not task["done"], task
            return task["state"] == "running" and (at or "") in task["where"]

        await eventually(arrived)
        return task_id

    async def queue(self, code, behind):
        """Send a cell that has to wait for the task `behind`, and return its id once it says so."""
        task_id = (await self.exec(code, timeout=0)).json["task_id"]

        async def waits():
            task = await self.task(task_id)
            assert task["state"] == "queued", task
            return behind in task["where"]

        await eventually(waits)
        return task_id

    async def task(self, task_id, wait=0):
        return (await self.call("get_task", task_id=task_id, wait=wait)).json

    async def finished(self, task_id):
        task = await self.task(task_id, wait=PATIENCE)
        assert task["done"], task
        return task

    async def cancel(self, task_id):
        return (await self.call("cancel", task_id=task_id)).json

    def pushed(self, containing="", **meta):
        return [push for push in self.pushes if meta.items() <= push.meta.items() and containing in push.content]

    async def push(self, containing="", **meta):
        """Wait for a push with this text and these meta values."""
        return (await eventually(lambda: self.pushed(containing, **meta)))[0]

    async def pushes_so_far(self):
        """Every push that the kernel sent before now."""
        mark = f"mark {len(self.pushes)}"
        await self.run(f"notify({mark!r}, kind='mark')")
        await self.push(mark, kind="mark")
        return [push for push in self.pushes if push.meta.get("kind") != "mark"]

    async def resource(self, uri):
        return (await self.client.read_resource(uri)).contents[0].text

    async def _keep(self, message):
        self.notifications.append(getattr(message, "method", message))
