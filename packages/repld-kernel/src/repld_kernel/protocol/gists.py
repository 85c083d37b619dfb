"""The operations on gists."""

import zlib
from typing import Any, TypedDict

from repld_kernel.protocol.requests import StartTask
from repld_kernel.protocol.wire import Request

# The `kind` of the event that says that `ListMissingDependencies` has a new answer.
DEPENDENCIES_EVENT = "gist_deps"


class CallTool(StartTask):
    """Run a gist's tool as a task, which first checks the arguments against the handler's annotations."""

    gist: str
    tool: str
    is_async: bool
    arguments: dict[str, Any]
    spelled_out: str
    """The call as a person reads it in the log."""


class RealSchema(TypedDict):
    gist: str
    fingerprint: int
    """Of the source that the gist's module is up to date with."""
    tool: str
    schema: dict[str, Any]


class RealSchemas(TypedDict):
    revision: str
    schemas: list[RealSchema]


class DescribeTools(Request[RealSchemas | None]):
    """The schemas of the imported gists' tools, or None while they are still those of the revision `known`."""

    known: str


def fingerprint(source: bytes) -> int:
    return zlib.crc32(source)


class MissingDependency(TypedDict):
    requirement: str
    """A requirement, or the folder of a project that is to be installed as editable."""
    gists: list[str]


class MissingDependencies(TypedDict):
    missing: list[MissingDependency]
    target: str
    """The shared folder that installs go to."""
    python: str
    command: list[str]
    """The uv command that installs all of `missing`, or nothing. Its first word is uv's name or path."""
    problems: list[str]
    """What no install can settle: a refused entry, or a clash with a version that the project has."""


class ListMissingDependencies(Request[MissingDependencies]):
    """Checks afresh. The kernel never installs; it picks up an install with no further request."""


class ListGistTroubles(Request[dict[str, list[str]]]):
    """By gist, in words for a person: what would keep it from importing. No gist is run to find out."""
