"""A page as a short outline of Chrome's accessibility tree.

Nodes are fetched only as they are shown, so a large page costs little more than a small one.
"""

from __future__ import annotations

import asyncio
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

from repld_kernel.browser.acting.actor import Actor
from repld_kernel.browser.acting.dom import Dom, Frame, name_of, role_of
from repld_kernel.browser.acting.finding import find_one, keep_trying
from repld_kernel.browser.cdp.connection import Json
from repld_kernel.browser.errors import BrowserTimeout, Refused
from repld_kernel.browser.globs import origin_of
from repld_kernel.browser.masking import mask, mask_text
from repld_kernel.browser.page_values import Outline, marked
from repld_kernel.records.preview import one_line

_SILENT = {"InlineTextBox", "ListMarker", "LineBreak", "separator"}
_INLINE = {"none", "strong", "emphasis", "code", "mark", "time", "subscript", "superscript", "Abbr", "insertion"}
_PLAIN = {"generic", "paragraph", "LabelText", "Legend", "rowgroup", "RootWebArea", "sectionheader"}
_CELLS = {"cell", "gridcell", "columnheader", "rowheader", "LayoutTableCell"}
_LAYOUT = {"LayoutTable", "LayoutTableRow", "sectionfooter", "Figcaption", "caption"}
_ONE_LINE = {"row": " | ", "listitem": " ", "LayoutTableRow": " | "}
_LEAVES = {"textbox", "searchbox", "spinbutton", "slider", "checkbox", "radio", "switch", "image", "Date", "DateTime"}
_LEAVES |= {"InputTime", "ColorWell", "progressbar", "meter", "Video", "Audio"}
_NAMED_BY_CONTENT = {"button", "link", "option", "tab", "menuitem", "menuitemcheckbox", "menuitemradio"}
_STATES = (
    "disabled",
    "checked",
    "pressed",
    "selected",
    "expanded",
    "invalid",
    "required",
    "readonly",
    "modal",
    "focused",
)
_NAME_CHARS = 200
_TEXT_CHARS = 1000
_LINE_CHARS = 400


@dataclass
class _Line:
    text: str
    children: list[_Line] = field(default_factory=list)
    is_prose: bool = False
    """Bare text that runs on into the text beside it."""
    name: str = ""


async def outline(actor: Actor, selector: str | None, items: int, chars: int, timeout: float) -> Outline:
    page = actor.page

    async def attempt() -> Outline:
        walk = _Walk(dom, items, chars)
        if selector is None:
            lines = await walk.frame(dom.main)
        else:
            element = await find_one(dom, selector)
            lines = await walk.node(element.frame, await element.accessible())
        text = "\n".join([f'{one_line(mask_text(page.url), 200)} "{_shown(page.title, 120)}"', *_indented(lines)])
        notes = [f"Lists are cut at {items} items; pass items= for more."] * walk.cut_list
        notes += [f"The outline is cut at {chars} characters; pass a selector or ref, or chars=."] * walk.cut_page
        return Outline("\n".join([marked(text), *notes]))

    with Dom(actor) as dom:
        return await keep_trying(dom, attempt, timeout)


class _Walk:
    def __init__(self, dom: Dom, items: int, chars: int) -> None:
        self.cut_list = self.cut_page = False
        self._dom = dom
        self._items = items
        self._room = chars
        self._origin = origin_of(dom.page.url)
        self._nodes: dict[tuple[str, str], Json] = {}

    async def frame(self, frame: Frame) -> list[_Line]:
        root = (await frame.session.call("Accessibility.getRootAXNode", frameId=frame.id))["node"]
        if frame.parent_id is None:
            self._dom.page.title = name_of(root)
        return await self._inside(frame, root)

    async def node(self, frame: Frame, node: Json) -> list[_Line]:
        role, name = role_of(node), name_of(node)
        if role == "StaticText":
            text = mask_text(node["name"]["value"][: self._room + _TEXT_CHARS])
            if len(text) > self._room:
                self.cut_page, text = True, text[: max(self._room, 0)] + "…"
            return [self._spend(_Line(text, is_prose=True))]
        if role == "LineBreak":
            return [_Line(" ", is_prose=True)]
        if role in _SILENT or (role == "region" and name == "repld") or (role == "image" and not name):
            return []
        properties = {each["name"]: each["value"].get("value") for each in node.get("properties", ())}
        is_active = bool(properties.get("focusable")) and role != "RootWebArea"
        if role == "MenuListPopup":
            options = [name_of(each) for each in await self._children(frame, node)]
            more = [f"… {len(options) - self._items} more"] * (len(options) > self._items)
            return [self._spend(_Line(" | ".join([_shown(each, 60) for each in options[: self._items]] + more)))]
        if role in _INLINE or node["ignored"]:
            return await self._inside(frame, node, run_on=role in _INLINE and not node["ignored"])
        if role in _CELLS and not is_active:
            return _on_one_line(await self._inside(frame, node), " ") or [_Line("")]
        if (role in _PLAIN or role in _LAYOUT) and not is_active and not (name and role == "generic"):
            inside = await self._inside(frame, node)
            return _on_one_line(inside, _ONE_LINE[role]) if role in _ONE_LINE else inside

        is_container = not (is_active or role in _LEAVES or role in _NAMED_BY_CONTENT)
        wants_ref = not is_container or role not in ("row", "listitem", "heading")
        ref = self._dom.ref(frame, node["backendDOMNodeId"]) if wants_ref and "backendDOMNodeId" in node else ""
        label = "" if role in _ONE_LINE else name
        line = self._spend(_Line(self._describe(node, label, properties) + (f" [{ref}]" if ref else "")))
        line.name = name if is_active else ""
        if role.startswith("Iframe"):
            line.children = await self._child_frame(frame, node)
        elif role not in _LEAVES and not (role in _NAMED_BY_CONTENT and name) and not properties.get("editable"):
            inside = await self._inside(frame, node)
            line.children = [
                each for each in inside if each.children or each.text != _shown(label, _TEXT_CHARS) or not label
            ]
        if line.text.startswith("generic [") and not (len(line.children) == 1 and not line.children[0].children):
            return line.children  # it takes the focus only to trap it, or to scroll
        return [_folded(line, role)]

    async def _inside(self, frame: Frame, node: Json, *, run_on: bool = False) -> list[_Line]:
        children, left_out = self._thinned(await self._children(frame, node))
        lines: list[_Line] = []
        for place, child in enumerate(children):
            if self._room <= 0:
                self.cut_page = True
                return [*_joined(lines, run_on), _Line("…")]
            if place % 16 == 0 and len(children) > 1:
                await asyncio.gather(*(self._children(frame, each) for each in children[place : place + 16]))
            lines += await self.node(frame, child)
        lines = _without_labels(_joined(lines, run_on))
        for role, count in left_out.items():
            self.cut_list = True
            within = f" in [{self._dom.ref(frame, node['backendDOMNodeId'])}]" if "backendDOMNodeId" in node else ""
            lines.append(_Line(f"… {count} more of {role}{within}"))
        return lines

    async def _children(self, frame: Frame, node: Json) -> list[Json]:
        """Those of an ignored child take its place."""
        if role_of(node) in ("StaticText", *_SILENT, *_LEAVES) or (
            role_of(node) in _NAMED_BY_CONTENT and name_of(node)
        ):
            return []
        keys = [(frame.id, each) for each in node.get("childIds", ())]
        if any(key not in self._nodes for key in keys):
            reply: Json = {"nodes": []}
            with suppress(Refused):  # a live page has dropped it meanwhile
                reply = await frame.session.call("Accessibility.getChildAXNodes", id=node["nodeId"], frameId=frame.id)
            self._nodes |= {(frame.id, each["nodeId"]): each for each in reply["nodes"]}
        children = []
        for child in filter(None, map(self._nodes.get, keys)):
            children += await self._children(frame, child) if child["ignored"] else [child]
        return children

    def _thinned(self, children: list[Json]) -> tuple[list[Json], Counter[str]]:
        """A long list gives way, so that what follows it still fits."""
        kept, seen = [], Counter[str]()
        for child in children:
            role = role_of(child)
            seen[role] += role not in ("StaticText", "LineBreak", "paragraph", "heading", *_INLINE)
            if seen[role] <= self._items:
                kept.append(child)
        return kept, Counter({role: count - self._items for role, count in seen.items() if count > self._items})

    async def _child_frame(self, frame: Frame, node: Json) -> list[_Line]:
        with suppress(Refused, BrowserTimeout):
            reply = await frame.session.call("DOM.describeNode", backendNodeId=node["backendDOMNodeId"])
            if child := self._dom.frames.get(reply["node"].get("frameId", "")):
                return await self.frame(child)
        return [_Line("(this frame does not answer)")]

    def _describe(self, node: Json, name: str, properties: Json) -> str:
        role = "textbox" if role_of(node) == "generic" and properties.get("editable") else role_of(node)
        parts = [f"h{properties.get('level', '')}" if role == "heading" else role.lower()]
        if name:
            parts.append(f'"{_shown(name, _NAME_CHARS)}"')
        if (value := node.get("value", {}).get("value", "")) != "":
            parts.append(f'= "{one_line(mask(str(value), name), _TEXT_CHARS)}"')
        for state in _STATES:
            if (setting := properties.get(state)) and setting != "false":
                parts.append(f"{state}=mixed" if setting == "mixed" else state)
        if role == "link" and (url := properties.get("url")):
            parts.append(_shown(url.removeprefix(self._origin) if origin_of(url) == self._origin else url, 60))
        return " ".join(parts)

    def _spend(self, line: _Line) -> _Line:
        self._room -= len(line.text) + 5
        return line


def _shown(text: str, width: int) -> str:
    return one_line(mask_text(text[: width * 20]), width)


def _joined(lines: list[_Line], run_on: bool) -> list[_Line]:
    """Pieces of prose become one line, which is finished unless it may `run_on` outside this element."""
    joined: list[_Line] = []
    for line in lines:
        if line.is_prose and joined and joined[-1].is_prose:
            # The tree does not tell `<b>Ap</b>ple` from two boxes side by side, whose numbers must not run together.
            last, first = joined[-1].text[-1:], line.text[:1]
            apart = last.isalnum() and first.isalnum() and not (last.isalpha() and first.islower())
            joined[-1].text += " " * apart + line.text
        else:
            joined.append(line)
    if run_on:
        return joined
    finished = [_Line(_shown(each.text, len(each.text))) if each.is_prose else each for each in joined]
    return [each for each, before in zip(finished, joined, strict=True) if each.text or not before.is_prose]


def _without_labels(lines: list[_Line]) -> list[_Line]:
    """The text beside a field is most often its name, which the field's own line has."""
    names = ["", *(each.name for each in lines), ""]
    return [
        each for place, each in enumerate(lines) if not each.text or each.text not in (names[place], names[place + 2])
    ]


def _on_one_line(lines: list[_Line], separator: str) -> list[_Line]:
    text = separator.join(each.text for each in lines)
    fits = lines and len(text) <= _LINE_CHARS and not any(each.children for each in lines)
    return [_Line(text)] if fits else lines


def _folded(line: _Line, role: str) -> _Line:
    inside = _on_one_line(line.children, _ONE_LINE[role]) if role in _ONE_LINE else line.children
    if len(inside) == 1 and not inside[0].children:
        return _Line(f"- {inside[0].text}" if line.text in _ONE_LINE else f"{line.text}: {inside[0].text}")
    return line


def _indented(lines: list[_Line], indent: str = "") -> list[str]:
    return [
        text for line in lines for text in (indent + line.text, *_indented(line.children, indent + " ")) if text.strip()
    ]
