"""A gist's MCP tools and their JSON schemas, found by parsing.

    found = read_tools(Source.read("gists/weather.py"))
    found.tools      # each has a name, a docstring and a schema
    found.withheld   # tools that are not offered, with the reason and its place
    found.untyped    # parameters whose type could not be read

`share_names` then settles which gist gets a name that several want. These schemas only list a tool: a call is checked
by the kernel, against the real annotations.
"""

from repld_gist.tools.handlers import (
    BUILT_IN_NAMES,
    MAX_SCHEMA_CHARS,
    PARAMETER_NAME,
    GistTools,
    Tool,
    read_tools,
    share_names,
)
from repld_gist.tools.removed_api import PREFIX
from repld_gist.tools.scope import Scope

__all__ = [
    "BUILT_IN_NAMES",
    "MAX_SCHEMA_CHARS",
    "PARAMETER_NAME",
    "PREFIX",
    "GistTools",
    "Scope",
    "Tool",
    "read_tools",
    "share_names",
]
