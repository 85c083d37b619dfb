"""What one version of a gist's file offers to hosts."""

from __future__ import annotations

from typing import NamedTuple

from repld_bridge.gists.listing import listing_of
from repld_gist.concrete import source_of
from repld_gist.source import Unparsable
from repld_gist.tools import GistTools, Tool, read_tools
from repld_gist.watch import File
from repld_kernel.protocol.gists import RealSchema, fingerprint


class Reading(NamedTuple):
    found: GistTools
    problem: str | None = None

    @classmethod
    def of(cls, file: File) -> Reading:
        try:
            return cls(read_tools(source_of(file.content)), file.problem)
        except Unparsable as error:
            problem = f"{file.gist.path} does not parse, so it has no tools: {error}."
            return cls(GistTools([], [], []), problem)


class Offer:
    """One tool of one version of a gist."""

    def __init__(self, file: File, tool: Tool) -> None:
        self.file = file
        self.tool = tool
        self.listing = listing_of(file.gist.name, tool)
        self.called = False

    def adopt(self, real: RealSchema) -> bool:
        """Take the kernel's schema if it is for this version. True if the listing has changed."""
        before = self.listing
        if (real["gist"], real["fingerprint"]) == (self.file.gist.name, fingerprint(self.file.content)):
            self.listing = listing_of(self.file.gist.name, self.tool, real["schema"])
        return self.listing != before
