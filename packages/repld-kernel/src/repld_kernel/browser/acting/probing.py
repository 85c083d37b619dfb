"""Asks Chrome what no script can see, and tells the library: listeners, closed shadow roots and built-in roles."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable
from contextlib import suppress

from repld_kernel.browser.acting.dom import Dom, Element, Frame
from repld_kernel.browser.acting.library import Library
from repld_kernel.browser.errors import Refused
from repld_kernel.browser.scripts import Remote

_PRESSES = {"click", "dblclick", "mousedown", "mouseup", "pointerdown", "pointerup"}
_LISTENERS_AT_ONCE = 1000
_DEEPEST_ROOTS = 8
_MANY_HOSTS = 200
_WITH_ROOTS = {
    "serialization": "deep",
    "maxDepth": 1,
    "additionalParameters": {"maxNodeDepth": 0, "includeShadowTree": "all"},
}


async def probe_listeners(dom: Dom, frame: Frame, within: Element | None = None) -> bool:
    """Find the elements that listen for a press, in a document or inside one element. True if any is new."""
    library = await dom.library(frame)
    # Chrome compiles `onclick=` handlers in the world of the object that it is asked about. In ours, the tab crashes.
    top = await library.in_page(await within.object_id()) if within else library.document_in_page
    try:
        reply = await frame.session.call("DOMDebugger.getEventListeners", objectId=top, depth=-1, pierce=True)
    finally:
        if within:
            frame.session.post("Runtime.releaseObject", objectId=top)
    found = dict.fromkeys(each["backendNodeId"] for each in reply["listeners"] if each["type"] in _PRESSES)
    new = [each for each in found if each not in library.listeners][:_LISTENERS_AT_ONCE]
    if new:
        await library.call("noteListening", *await _resolved(dom, library, new))
        library.listeners.update(new)
    return bool(new)


async def probe_components(dom: Dom, frame: Frame) -> bool:
    """Open closed shadow roots to the library, and learn the roles that custom elements keep to themselves.

    True if it learned anything.
    """
    library = await dom.library(frame)
    has_opened = False
    for _ in range(_DEEPEST_ROOTS):
        asked = await library.call("toProbe")
        if not asked["hostCount"] or not await _open_roots(dom, library, asked["hostCount"]):
            break
        has_opened = True
    return (
        any(await asyncio.gather(*(_learn_role(Element(dom, frame, each)) for each in asked["widgets"]))) or has_opened
    )


async def _open_roots(dom: Dom, library: Library, host_count: int) -> bool:
    if host_count > _MANY_HOSTS:  # the markup says far sooner that there is none
        markup = await library.session.call(
            "DOM.getOuterHTML", objectId=library.document_in_page, includeShadowDOM=True
        )
        if 'shadowrootmode="closed"' not in markup["outerHTML"]:
            await library.call("forgetHosts")
            return False
    described = await library.send("takeHosts", objectGroup=dom.group, serializationOptions=_WITH_ROOTS)
    roots = [each.get("value", {}).get("shadowRoot") for each in described["deepSerializedValue"]["value"]]
    ids = [root["value"]["backendNodeId"] for root in roots if root]
    if ids:
        await library.call("noteClosedRoots", *await _resolved(dom, library, ids))
    return bool(ids)


async def _learn_role(element: Element) -> bool:
    with suppress(Refused):
        options = {"objectId": await element.object_id(), "fetchRelatives": False}
        node = (await element.frame.session.call("Accessibility.getPartialAXTree", **options))["nodes"][0]
        role = node.get("role", {})
        if role.get("type") == "role" and role["value"] not in ("generic", "none"):
            states = {each["name"]: each["value"].get("value") for each in node.get("properties", ())}
            facts = {"role": role["value"], "name": node.get("name", {}).get("value"), "checked": states.get("checked")}
            await element.step("noteSemantics", facts)
            return True
    return False


async def _resolved(dom: Dom, library: Library, node_ids: Iterable[int]) -> list[Remote]:
    """Those that have gone, or that are another frame's, are left out."""
    found = await asyncio.gather(*(library.resolve(each, dom.group) for each in node_ids), return_exceptions=True)
    return [each for each in found if isinstance(each, Remote)]
