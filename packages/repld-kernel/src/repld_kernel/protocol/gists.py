"""The operations on gists."""

from typing import Any, TypedDict

from repld_kernel.protocol.requests import StartTask
from repld_kernel.protocol.wire import Request

# The `kind` of the event that says that `ListMissingDependencies` has a new answer.
DEPENDENCIES_EVENT = "gist_deps"


class CallTool(StartTask):
    """Run a gist's tool as a task, with arguments that have been validated.

    A value that JSON cannot carry is sent as a recipe, `[marker, kind, *parts]`:

        "path", "decimal", "uuid", "date", "time" or "datetime", then its text
        "tuple", "set", "frozenset" or "dict", then a list of its items (for a dict, of pairs)
        "member", then the names of the gist's enum and of the member
        "instance", then the name of the gist's class and the keywords that build it
    """

    gist: str
    tool: str
    is_async: bool
    arguments: dict[str, Any]
    marker: str
    """A random string, so that no list of the caller's is taken for a recipe."""
    spelled_out: str
    """The call as a person reads it in the log."""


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
