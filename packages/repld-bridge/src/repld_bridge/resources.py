"""The `repld://` resources. Reading one never starts a kernel."""

from __future__ import annotations

import json
from urllib.parse import quote, unquote

from mcp_types import Resource, ResourceTemplate

from repld_bridge.gists import overview
from repld_gist import catalog
from repld_kernel import manual
from repld_kernel.client import Client
from repld_kernel.errors import RepldError
from repld_kernel.protocol.state import DescribeState

_TASK_FIELDS = ("task_id", "kind", "label", "state", "seconds", "error")


def listing(project: str) -> list[Resource]:
    return [
        Resource(uri="repld://vars", name="vars", description="The kernel's variables", mime_type="text/plain"),
        Resource(uri="repld://tasks", name="tasks", description="Tasks and tickers", mime_type="application/json"),
        *(
            Resource(uri=f"repld://docs/{topic}", name=topic, description=title, mime_type="text/markdown")
            for topic, title in manual.topics().items()
        ),
        Resource(uri="repld://gists", name="gists", description="Every gist here", mime_type="text/plain"),
        *(
            Resource(uri=f"repld://gists/{quote(gist.name)}", name=f"gist {gist.name}", mime_type="text/x-python")
            for gist in catalog.scan(project).public
        ),
    ]


def templates() -> list[ResourceTemplate]:
    return [
        ResourceTemplate(uri_template="repld://docs/{topic}", name="docs", mime_type="text/markdown"),
        ResourceTemplate(uri_template="repld://gists/{name}", name="gist", mime_type="text/x-python"),
    ]


async def read(uri: str, client: Client) -> tuple[str, str]:
    """A resource's text and its media type."""
    match uri.removeprefix("repld://").split("/"):
        case ["vars"]:
            return await _variables(client), "text/plain"
        case ["tasks"]:
            tasks = [
                {key: value for key, value in task.items() if key in _TASK_FIELDS} for task in await client.tasks()
            ]
            return json.dumps(tasks), "application/json"
        case ["docs", topic]:
            return manual.read(topic), "text/markdown"
        case ["gists"]:
            return overview.index(client.project), "text/plain"
        case ["gists", name]:
            return overview.details(client.project, unquote(name)), "text/x-python"
    raise RepldError(f"There is no resource {uri!a}.")


async def _variables(client: Client) -> str:
    if not client.attach():
        return "No kernel is running, so there are no variables."
    return await client.request(DescribeState())
