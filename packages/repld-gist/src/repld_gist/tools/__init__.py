"""A gist's MCP tools and their JSON schemas, found by parsing.

    found = read_tools(Source.read("gists/weather.py"))
    found.tools      # each has a name, a description and a schema
    found.withheld   # tools that are not offered, with the reason and its place
    found.untyped    # parameters whose type could not be read

`share_names` then settles which gist gets a name that several want.
"""

from repld_gist.tools.handlers import BUILT_IN_NAMES, PREFIX, GistTools, Tool, Withheld, read_tools, share_names

__all__ = ["BUILT_IN_NAMES", "PREFIX", "GistTools", "Tool", "Withheld", "read_tools", "share_names"]
