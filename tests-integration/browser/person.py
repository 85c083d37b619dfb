"""The human at the browser: a DevTools connection of its own, which the kernel knows nothing of."""

import itertools
import json

from harness import eventually


class Person:
    def __init__(self, socket):
        self._socket = socket
        self._numbers = itertools.count(1)
        self._sessions = {}

    async def call(self, method, tab=None, **params):
        message = {"id": next(self._numbers), "method": method, "params": params}
        await self._socket.send(json.dumps(message | ({"sessionId": await self._session(tab)} if tab else {})))
        while (reply := json.loads(await self._socket.recv())).get("id") != message["id"]:
            pass
        return reply.get("result", {})

    async def pages(self):
        return [each for each in (await self.call("Target.getTargets"))["targetInfos"] if each["type"] == "page"]

    async def open(self, url):
        """Gives the new tab's id, as the kernel would spell it, once the tab has its title."""
        target = (await self.call("Target.createTarget", url=url))["targetId"]

        async def loaded():
            return any(each["targetId"] == target and each["title"].istitle() for each in await self.pages())

        await eventually(loaded)
        return target[:8].lower()

    async def page(self, tab):
        return next(each for each in await self.pages() if each["targetId"].lower().startswith(tab))

    async def close(self, tab):
        await self.call("Target.closeTarget", targetId=(await self.page(tab))["targetId"])

    async def close_all(self):
        """But one blank tab, since Chrome ends with its last."""
        for page in sorted(await self.pages(), key=lambda each: each["url"] != "about:blank")[1:]:
            await self.call("Target.closeTarget", targetId=page["targetId"])

        async def closed():
            return len(await self.pages()) == 1

        await eventually(closed)

    async def js(self, tab, code):
        reply = await self.call("Runtime.evaluate", tab, expression=code, returnByValue=True)
        return reply.get("result", {}).get("value")

    async def sees(self, tab, name):
        """The node with this accessible name, if the tab shows one."""
        nodes = (await self.call("Accessibility.getFullAXTree", tab)).get("nodes", [])
        return next((each for each in nodes if each.get("name", {}).get("value") == name), None)

    async def aim(self, tab, name):
        """The middle of what has this name, once it is enabled."""

        async def enabled():
            node = await self.sees(tab, name)
            return node and not any(each["name"] == "disabled" for each in node["properties"]) and node

        node = await eventually(enabled)
        quad = (await self.call("DOM.getContentQuads", tab, backendNodeId=node["backendDOMNodeId"]))["quads"][0]
        return {"x": (quad[0] + quad[4]) / 2, "y": (quad[1] + quad[5]) / 2}

    async def click(self, tab, name, count=1):
        await self.click_at(tab, await self.aim(tab, name), count)

    async def click_at(self, tab, point, count=1):
        for kind in ("mousePressed", "mouseReleased"):
            await self.call("Input.dispatchMouseEvent", tab, type=kind, button="left", clickCount=count, **point)

    async def _session(self, tab):
        if tab not in self._sessions:
            target = (await self.page(tab))["targetId"]
            self._sessions[tab] = (await self.call("Target.attachToTarget", targetId=target, flatten=True))["sessionId"]
        return self._sessions[tab]
