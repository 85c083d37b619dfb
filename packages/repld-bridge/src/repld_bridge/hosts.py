"""How hosts differ, as far as a reply has to allow for it. tests-integration/hosts runs each of them."""

from __future__ import annotations

import re
from typing import NamedTuple

from mcp_types import CallToolResult, ContentBlock, TextContent

from repld_kernel.records.preview import clean

# The official SDKs give up on a call after 60 s, and then cancel it.
USUAL_PATIENCE = 50.0


class Host(NamedTuple):
    patience: float = USUAL_PATIENCE
    """The seconds for which a call may safely go unanswered."""
    since: tuple[int, ...] = ()
    """The oldest version that is known to have that patience."""
    cancels: bool = True
    """It says so when its user interrupts a call."""
    shows_pictures_in_errors: bool = True
    separates_blocks: bool = True


_KNOWN = {
    "claude-code": Host(600, (2, 1, 358)),
    "codex-mcp-client": Host(280, (0, 177)),
    "copilot-cli": Host(160, (1, 0, 102), separates_blocks=False),
    "gemini-cli-mcp-client": Host(560, (0, 72), cancels=False, shows_pictures_in_errors=False),
    "opencode": Host(shows_pictures_in_errors=False),
}


def host_named(name: str, version: str) -> Host:
    host = _KNOWN.get(name, Host())
    numbers = tuple(map(int, re.findall(r"\d{1,9}", version)))
    return host if numbers >= host.since else host._replace(patience=USUAL_PATIENCE)


def name_pictures(reply: CallToolResult, paths: list[str]) -> None:
    """Replace the reply's pictures with their paths."""
    reply.content = [block for block in reply.content if block.type != "image"]
    said = text_of(reply.content)
    if unnamed := [path for path in map(clean, paths) if path not in said]:
        reply.content.append(TextContent(text="\n".join(["Its pictures:", *unnamed])))


def join_text(reply: CallToolResult) -> None:
    reply.content = [TextContent(text=text_of(reply.content)), *(each for each in reply.content if each.type != "text")]


def text_of(blocks: list[ContentBlock]) -> str:
    return "\n".join(block.text for block in blocks if block.type == "text")
