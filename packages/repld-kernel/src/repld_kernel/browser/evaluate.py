"""Runs the user's JavaScript, and requests, in the page's own world."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from repld_kernel.browser import limits, scripts
from repld_kernel.browser.acting.actor import Actor
from repld_kernel.browser.acting.dom import Dom
from repld_kernel.browser.acting.finding import find_one, keep_trying
from repld_kernel.browser.cdp.connection import Json, Session, too_large
from repld_kernel.browser.errors import BrowserError, BrowserTimeout, Refused, ScriptError
from repld_kernel.browser.page import Page
from repld_kernel.browser.page_values import Address, Exchange, Fields, PageText, from_body, from_json, masked_line
from repld_kernel.masking import is_secret_name

_UNSERIALISABLE = {"NaN": float("nan"), "Infinity": float("inf"), "-Infinity": float("-inf"), "-0": -0.0}
# An object, which would be read as a block, or a function without a name.
_NOT_A_STATEMENT = re.compile(r"""\s*(\{\s*(["'.]|[\w$]+\s*[:,]).*\}[\s;]*$|(async\s+)?function\s*\()""", re.DOTALL)
_LAST_NAME = re.compile(r"""([\w-]+)["'`\])\s;]*$""")


async def run_js(page: Page, code: str, arguments: Sequence[Any], awaits: bool, timeout: float) -> Any:
    with scripts.object_group([page.session]) as group:
        try:
            result = await _evaluate(page.session, code, group, timeout)
            # `button.onclick = () => pay()` also has a function for its value, and must not call it.
            if result["type"] == "function" and not arguments and not _is_only(result["description"], code):
                return PageText(result["description"])
            if arguments and result["type"] != "function":
                raise BrowserError('To take arguments, the code must be a function: tab.js("(a, b) => a + b", 1, 2).')
            value = await _python_value(page.session, result, arguments, awaits, timeout)
            # The code's last name is the only label that `localStorage.getItem("token")` has.
            if isinstance(value, PageText) and (name := _LAST_NAME.search(code[-100:])) and is_secret_name(name[1]):
                value.label = name[1]
            return value
        except Refused as error:
            raise BrowserError(f"The script gave no result, most likely since the page navigated. {error}") from None


async def run_js_on(
    actor: Actor, selector: str, code: str, arguments: Sequence[Any], awaits: bool, timeout: float
) -> Any:
    with Dom(actor) as dom:
        element = await keep_trying(
            dom, lambda: find_one(dom, selector, hidden=True), min(timeout, limits.ELEMENT_SECONDS)
        )
        session = element.frame.session
        in_page = await session.call("DOM.resolveNode", backendNodeId=await element.node_id(), objectGroup=dom.group)
        target = in_page["object"]["objectId"]
        # Called on the element, so that the function is made in its frame.
        maker = f"function () {{ return ({code.rstrip().removesuffix(';')}\n) }}"
        function = scripts.result_of(
            await session.call("Runtime.callFunctionOn", timeout, objectId=target, functionDeclaration=maker)
        )
        if function["type"] != "function":
            raise BrowserError('With on=, the code must be a function: tab.js("(each) => each.value", on="#name").')
        return await _python_value(session, function, arguments, awaits, timeout, scripts.Remote(target))


async def fetch(actor: Actor, url: str, method: str, body: Any, headers: Mapping[str, str], timeout: float) -> Exchange:
    page = actor.page
    if isinstance(body, bytes | bytearray | memoryview):
        data, content_type = bytes(body), "application/octet-stream"
    elif isinstance(body, str):
        data, content_type = body.encode(), "text/plain;charset=UTF-8"
    else:
        data, content_type = json.dumps(body, allow_nan=False).encode(), "application/json"
    if len(data) > limits.TRANSFER_BYTES:
        raise too_large("The request's body")
    sent = {name.lower(): str(value) for name, value in headers.items()}
    request = {
        "url": url,
        "method": method,
        "headers": sent if body is None else {"content-type": content_type} | sent,
        "body": None if body is None else base64.b64encode(data).decode(),
        "timeoutMs": round(timeout * 1000),
        "maxBytes": limits.TRANSFER_BYTES,
    }
    what = f"{method} {masked_line(url, 200)}"
    before = actor.traffic.last_id
    with scripts.object_group([page.session]) as group:
        try:
            window = await page.session.call("Runtime.evaluate", timeout, expression="window", objectGroup=group)
            options = {"objectId": window["result"]["objectId"], "returnByValue": True}
            reply = (await scripts.call(page.session, "fetch.js", [request], timeout + 1, **options))["value"]
        except Refused:
            raise BrowserError(f"The page navigated during {what}, which may have reached the server.") from None
        except ScriptError as error:
            causes = [each.error for each in actor.traffic.calls_after(before) if each.error]
            raise BrowserError(f"{what} failed: {error} {causes[-1] if causes else ''}".strip()) from None
    if reply == "timeout":
        raise BrowserTimeout(
            f"{what} took over {timeout:g} s, and may have reached the server. Pass a longer timeout=."
        )
    if reply == "too large":
        raise too_large(f"The reply to {what}")
    received = Fields(reply["headers"])
    content = from_body(base64.b64decode(reply["body"]), received.get("content-type", ""))
    moved = {"redirected_to": Address(reply["redirectedTo"])} if reply["redirectedTo"] else {}
    return Exchange(status=reply["status"], ok=reply["ok"], **moved, headers=received, body=content)


async def _evaluate(session: Session, code: str, group: str, timeout: float) -> Json:
    options = {"objectGroup": group, "awaitPromise": True, "replMode": True}
    if _NOT_A_STATEMENT.match(code):
        code = f"({code.rstrip().removesuffix(';')}\n)"
    reply = await session.call("Runtime.evaluate", timeout, expression=code, **options)
    problem = reply.get("exceptionDetails", {}).get("exception", {}).get("description")
    if problem == "SyntaxError: Illegal return statement":  # it did not compile, so none of it has run
        reply = await session.call("Runtime.evaluate", timeout, expression=f"(async () => {{{code}\n}})()", **options)
    return scripts.result_of(reply)


def _is_only(function: str, code: str) -> bool:
    before, found, after = code.partition(function)
    return bool(found) and not re.sub(r"//.*|[\s();]", "", f"{before}\n{after}")


async def _python_value(
    session: Session, result: Json, arguments: Sequence[Any], awaits: bool, timeout: float, *element: scripts.Remote
) -> Any:
    """The Python value of a result: called if it is a function, and awaited if it is a promise."""
    if text := result.get("unserializableValue"):
        return _UNSERIALISABLE[text] if text in _UNSERIALISABLE else int(text.removesuffix("n"))
    if "objectId" not in result:
        return from_json(json.dumps(result.get("value")))
    limited = [json.dumps(arguments, allow_nan=False), awaits, limits.TRANSFER_BYTES, *element]
    encoded = await scripts.call(session, "to_json.js", limited, timeout, objectId=result["objectId"])
    if encoded.get("value") is False:
        raise too_large("The script's result")
    return from_json(encoded.get("value", "null"))
