"""The real signatures of the imported gists' tools, read once for each state of the code."""

from __future__ import annotations

import os
import threading
from contextlib import suppress
from types import ModuleType
from typing import TYPE_CHECKING

from repld_kernel.errors import RepldError
from repld_kernel.gists.finder import ALIAS
from repld_kernel.gists.modules import Modules
from repld_kernel.importing.loaders import LiveLoader
from repld_kernel.protocol.gists import DescribeTools, RealSchema, RealSchemas, fingerprint

if TYPE_CHECKING:
    from repld_kernel.gists.signatures import Signature

_PREFIX = "_tool_"


class Tools:
    def __init__(self, modules: Modules) -> None:
        self._modules = modules
        self._known: tuple[str, dict[tuple[str, int], Signature]] = ("", {})
        self._describing = threading.Lock()

    def signature(self, module: ModuleType, tool: str) -> Signature:
        handler = vars(module).get(_PREFIX + tool)
        if not callable(handler):
            raise RepldError(f"Importing the gist {module.__name__} did not define {_PREFIX}{tool}.")
        # An update in place keeps the handler, and may change any type or constant that its annotations name.
        if self._known[0] != (revision := self._revision()):
            self._known = (revision, {})
        signatures, key = self._known[1], (tool, id(handler))
        if key not in signatures:
            from repld_kernel.gists.signatures import Signature  # late: most kernels run no tool

            signatures[key] = Signature(tool, handler, vars(module))
        return signatures[key]

    def describe(self, request: DescribeTools) -> RealSchemas | None:
        revision = self._revision()
        # An annotation can hang, and the next request should not add another thread to that.
        if revision == request.known or not self._describing.acquire(blocking=False):
            return None
        try:
            return RealSchemas(revision=revision, schemas=self._schemas())
        finally:
            self._describing.release()

    def _schemas(self) -> list[RealSchema]:
        found = []
        for gist, module, content in self._imported():
            source, mark = content.decode(errors="replace"), fingerprint(content)
            for tool in [name.removeprefix(_PREFIX) for name in list(vars(module)) if name.startswith(_PREFIX)]:
                with suppress(Exception):  # a call reports it, and the schema from the source stays
                    schema = self.signature(module, tool).schema(source)
                    found.append(RealSchema(gist=gist, fingerprint=mark, tool=tool, schema=schema))
        return found

    def _imported(self) -> list[tuple[str, ModuleType, bytes]]:
        """Each gist that is loaded, with the source that it is up to date with."""
        versions = self._modules.versions.copy().items()
        return [(name.removeprefix(ALIAS), each.module, each.content) for name, each in versions if not each.loading_on]

    def _revision(self) -> str:
        return f"{os.getpid()}.{LiveLoader.generation}.{hash(tuple(self._imported()))}"
