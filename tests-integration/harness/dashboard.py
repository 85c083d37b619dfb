"""`repld dashboard` as a process, and its page in a tab that is driven over CDP."""

import asyncio
import base64
import http.client
import json
from itertools import count
from urllib.parse import urlencode, urlsplit

from websockets.asyncio.client import connect

from harness.project import PATIENCE, eventually

_KEY_CODES = {"Backspace": 8, "Enter": 13, "Tab": 9, "Escape": 27, "ArrowRight": 39, "ArrowLeft": 37}


class Dashboard:
    def __init__(self, project, *arguments):
        self.process = project.spawn("dashboard", *arguments, text=True)
        self.link = self.process.stdout.readline().strip()
        assert self.link, self.process.communicate()
        parts = urlsplit(self.link)
        self.port, self.token, self.origin = parts.port, parts.fragment, f"http://{parts.netloc}"

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        assert "Traceback" not in self.close()

    def close(self):
        """End it, and return what it wrote to stderr."""
        self.process.kill()
        return self.process.communicate()[1]

    def request(self, path, method="GET", body=None, **headers):
        """With the token, unless `Authorization` is None. The response has `content`."""
        headers = {"Authorization": f"Bearer {self.token}", **headers}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request(method, path, body, {name: value for name, value in headers.items() if value})
            response = connection.getresponse()
            response.content = response.read()
            return response
        finally:
            connection.close()

    def changes(self, **query):
        response = self.request(f"/api/changes?{urlencode(query)}")
        assert response.status == 200, response.content
        return json.loads(response.content)


class Page:
    """A new tab in `chromium`. `problems` collects its uncaught errors and its breaches of the security policy."""

    def __init__(self, chromium):
        self.problems = []
        self._address = chromium.websocket_url
        self._ids = count(1)
        self._replies = {}
        self._session = {}

    async def __aenter__(self):
        self._socket = await connect(self._address, max_size=None, proxy=None)
        self._reader = asyncio.create_task(self._read())
        self._target = await self.cdp("Target.createTarget", url="about:blank", newWindow=True)
        self._session = await self.cdp("Target.attachToTarget", **self._target, flatten=True)
        for domain in ("Runtime", "Log"):
            await self.cdp(f"{domain}.enable")
        await self.cdp("Emulation.setFocusEmulationEnabled", enabled=True)
        await self.resize(1200, 800)
        return self

    async def __aexit__(self, *exception):
        self._session = {}
        await self.cdp("Target.closeTarget", **self._target)
        await self._socket.close()
        await self._reader

    async def cdp(self, method, **params):
        number = next(self._ids)
        reply = self._replies[number] = asyncio.get_running_loop().create_future()
        await self._socket.send(json.dumps({"id": number, "method": method, "params": params, **self._session}))
        message = await asyncio.wait_for(reply, PATIENCE)
        if method == "Runtime.evaluate" and "navigated" in message.get("error", {}).get("message", ""):
            return await self.cdp(method, **params)  # the next document answers
        assert "error" not in message, (method, message)
        return message["result"]

    async def go(self, url):
        await self._load("Page.navigate", url=url)

    async def reload(self):
        await self._load("Page.reload")

    async def resize(self, width, height, scale=1):
        size = {"width": width, "height": height, "deviceScaleFactor": scale}
        await self.cdp("Emulation.setDeviceMetricsOverride", **size, mobile=False)

    async def hide(self, hidden):
        window = (await self.cdp("Browser.getWindowForTarget"))["windowId"]
        await self.cdp("Emulation.setFocusEmulationEnabled", enabled=not hidden)
        state = "minimized" if hidden else "normal"
        await self.cdp("Browser.setWindowBounds", windowId=window, bounds={"windowState": state})
        await self.until(f"document.hidden === {json.dumps(hidden)}")

    async def prefer(self, scheme):
        await self.cdp("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    async def js(self, expression):
        """`$` and `$$` find one element and all of them."""
        options = {"returnByValue": True, "awaitPromise": True, "includeCommandLineAPI": True}
        reply = await self.cdp("Runtime.evaluate", expression=expression, **options)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    async def until(self, expression):
        return await eventually(lambda: self.js(expression))

    async def texts(self, selector):
        """Of the elements that can be seen."""
        return await self.js(f"$$({json.dumps(selector)}).filter(e => e.checkVisibility()).map(e => e.innerText)")

    async def shows(self, selector, text=""):
        """Wait for an element with this in its text, and return the whole text."""
        seen = []

        async def found():
            seen[:] = await self.texts(selector)
            return [each for each in seen if text in each]

        try:
            return (await eventually(found))[0]
        except AssertionError:
            raise AssertionError(f"no {selector} has {text!r}: {seen[-5:]} {self.problems}") from None

    async def lacks(self, selector):
        await self.until(f"!$$({json.dumps(selector)}).some(e => e.checkVisibility())")

    async def click(self, selector):
        """Focus it and press Enter, which no change of layout can make miss."""
        await self._focus(selector)
        await self.key("Enter")

    async def centre(self, selector):
        await self.shows(selector)
        box = f"$({json.dumps(selector)}).getBoundingClientRect()"
        return await self.js(f"(box => [box.x + box.width / 2, box.y + box.height / 2])({box})")

    async def mouse(self, point, count=1):
        """Click whatever is at this point. The second click of a double click has the count 2."""
        for kind in ("mousePressed", "mouseReleased"):
            x, y = point
            await self.cdp("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=count)

    async def filter(self, text):
        await self._focus("#search")
        await self.js("$('#search').select()")
        await (self.type(text) if text else self.key("Backspace"))

    async def finds(self, search, selector, *texts):
        """Filter, and wait until only these are left."""
        await self.filter(search)
        await self.shows_only(selector, *texts)

    async def shows_only(self, selector, *texts):
        """Wait until there is one element for each of these texts, in order."""
        seen = []

        async def found():
            seen[:] = await self.texts(selector)
            return len(seen) == len(texts) and all(text in each for text, each in zip(texts, seen, strict=True))

        try:
            await eventually(found)
        except AssertionError:
            raise AssertionError(f"{selector} is not {texts}: {seen[-5:]} {self.problems}") from None

    async def fill(self, selector, text):
        """Type into a field, and submit its form."""
        await self._focus(selector)
        await self.until("(e => (e.select(), !e.form.querySelector('[aria-busy]')))(document.activeElement)")
        await self.type(text)
        await self.key("Enter")

    async def key(self, key):
        text = "\r" if key == "Enter" else key * (len(key) == 1)
        for kind in ("keyDown", "keyUp"):
            code = _KEY_CODES.get(key, 0)
            await self.cdp("Input.dispatchKeyEvent", type=kind, key=key, text=text, windowsVirtualKeyCode=code)

    async def type(self, text):
        await self.cdp("Input.insertText", text=text)

    async def screenshot(self):
        return base64.b64decode((await self.cdp("Page.captureScreenshot"))["data"])

    async def _load(self, method, **params):
        await self.js("window.isOld = true")
        await self.cdp(method, **params)
        await self.until("!window.isOld && ($('#state')?.textContent ?? 'Connecting') !== 'Connecting'")

    async def _focus(self, selector):
        await self.until(f"(e => (e?.focus(), e === document.activeElement && !e.ariaBusy))($({json.dumps(selector)}))")

    async def _read(self):
        async for line in self._socket:
            message = json.loads(line)
            if "id" in message:
                self._replies.pop(message["id"]).set_result(message)
            elif message["method"] == "Runtime.exceptionThrown":
                self.problems.append(message["params"]["exceptionDetails"])
            elif message["method"] == "Log.entryAdded" and message["params"]["entry"]["source"] == "security":
                self.problems.append(message["params"]["entry"]["text"])
