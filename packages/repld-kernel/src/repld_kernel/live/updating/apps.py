"""Hands a web app that has been built again to the server that holds the old one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from repld_kernel.internals.web_apps import take_over
from repld_kernel.live.loaded import Modules
from repld_kernel.live.patching import web
from repld_kernel.live.reading.lookup import Symbol
from repld_kernel.live.updating.changes import Changes


class ServedApps:
    def __init__(self, modules: Modules) -> None:
        self._modules = modules
        self._served: dict[Symbol, Any] = {}

    def hand_over(self, changes: Changes, is_awaited: Callable[[Any], bool]) -> None:
        """An app that a pending statement has yet to set up may lack its login check, so the old one serves on."""
        for symbol, was in changes.before.items():
            if web.is_app(was):
                self._served.setdefault(symbol, was)
        for symbol, served in list(self._served.items()):
            loaded = self._modules.by_namespace.get(symbol[0])
            rebuilt = loaded.namespace.get(symbol[1]) if loaded else None
            if type(rebuilt) is not type(served) or rebuilt is served:
                del self._served[symbol]
            elif loaded and not is_awaited(rebuilt):
                del self._served[symbol]
                take_over(served, rebuilt)
                loaded.namespace[symbol[1]] = served
