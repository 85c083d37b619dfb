"""The one place that wires a kernel to its features and to the process-wide hooks."""

from __future__ import annotations

import json
import os
import sys
from contextlib import ExitStack, suppress
from typing import NoReturn

import repld
from repld_kernel import browser, gists, private
from repld_kernel.adapters import children, completion, libraries, prompts, threads
from repld_kernel.boot.keeper import Inherited
from repld_kernel.paths import Home
from repld_kernel.runtime.kernel import Kernel
from repld_kernel.runtime.operations import Operations
from repld_kernel.runtime.tenancy import Tenancy
from repld_kernel.runtime.venv import VenvWatcher, lead_path
from repld_kernel.runtime.watchdog import Watchdog


def run_kernel(settings_json: str, inherited: Inherited) -> NoReturn:
    settings = json.loads(settings_json)
    os.chdir(settings["project"])
    sys.argv = [""]
    if sys.prefix != sys.base_prefix:
        lead_path(sys.prefix)

    kernel = Kernel(settings["project"], Home(settings["home"]), inherited.pipe, settings["cli"])
    tenancy = Tenancy(kernel, inherited.lock)
    Operations(kernel)
    Watchdog(kernel)
    if settings["adopts_venv"]:
        VenvWatcher(kernel)

    _share_packages(kernel.home)

    with ExitStack() as hooks:
        for hook in (
            kernel.activated(),
            kernel.interrupts.installed(),
            threads.installed(kernel),
            children.installed(kernel),
            prompts.installed(kernel),
            libraries.installed(kernel),
            completion.installed(kernel),
            gists.installed(kernel),
            browser.installed(kernel),
        ):
            hooks.enter_context(hook)
        # Our imports come first, so that a project's own `queue.py` cannot break them.
        kernel.cells.populate(_public_api())
        sys.path.insert(0, kernel.project)
        with kernel.lock:
            tenancy.move_in()
            if settings["notice"]:
                kernel.events.emit(settings["notice"], {"kind": "venv"}, rank="notice")
            # Taking descriptors 1 and 2 from the launcher tells it that the kernel is ready.
            hooks.enter_context(kernel.output.capturing())
            kernel.cells.run_init()
        kernel.control.start()
        kernel.scheduler.serve_forever()


def _share_packages(home: Home) -> None:
    """A spawned worker inherits only `sys.path`, and must be able to load code that imports `repld`."""
    os.makedirs(home.packages, 0o700, exist_ok=True)
    for name, folder in private.locate(private.OWN_PACKAGES).items():
        with suppress(FileNotFoundError):
            os.unlink(f"{home.packages}/{name}")
        os.symlink(folder, f"{home.packages}/{name}")
    sys.path.append(home.packages)


def _public_api() -> dict[str, object]:
    return {"repld": repld} | {name: getattr(repld, name) for name in repld.__all__ if name.islower()}
