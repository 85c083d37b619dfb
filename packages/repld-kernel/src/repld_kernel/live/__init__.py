"""Live code: before a cell or a tool runs, the user's edited modules are brought up to date in place.

Until a file changes, this only keeps track of what is imported. The engine loads with the first edit.
"""

from __future__ import annotations

from types import ModuleType

from repld_kernel.handle import Kernel
from repld_kernel.importing.patching import after_import
from repld_kernel.live import importlib_bootstrap
from repld_kernel.live.session import Session
from repld_kernel.live.tracker import Tracker
from repld_kernel.protocol.live import GetLiveCode


def install(kernel: Kernel) -> None:
    tracker = Tracker()
    session = Session(kernel, tracker)

    def adapt_pytest(pytest: ModuleType) -> None:
        from repld_kernel.live.testing import run_afresh

        run_afresh(pytest, tracker)

    kernel.hooks.before_code.append(session.before_code)
    kernel.hooks.before_last_save.append(session.before_last_save)
    kernel.hooks.import_restored.append(session.note_restored)
    kernel.hooks.function_restored.append(session.link_restored)
    kernel.hooks.set_in_modules.append(tracker.modules.set_since_import)
    kernel.serve(GetLiveCode, lambda request: session.status())
    tracker.lru_caches.install()
    importlib_bootstrap.install(tracker, session.before_import)
    after_import({"pytest": adapt_pytest})
