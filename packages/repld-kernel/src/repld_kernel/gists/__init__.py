"""Gists inside a kernel: importing and reloading them, running their tools, and checking what they need."""

from __future__ import annotations

from repld_kernel.gists import importlib_bootstrap
from repld_kernel.gists.calls import ToolCalls
from repld_kernel.gists.checker import GistChecker
from repld_kernel.gists.finder import GistFinder
from repld_kernel.gists.modules import Modules
from repld_kernel.gists.outdated import ProjectModules
from repld_kernel.gists.shared_folder import SharedFolder
from repld_kernel.handle import Kernel
from repld_kernel.protocol.gists import CallTool


def install(kernel: Kernel) -> None:
    shared = SharedFolder()
    modules = Modules(kernel.project)
    checker = GistChecker(kernel, shared)
    project_modules = ProjectModules(kernel)
    kernel.hooks.before_code.append(lambda task: project_modules.check())
    kernel.serve_as_task(CallTool, ToolCalls(kernel, modules).plan)
    importlib_bootstrap.install(modules)
    GistFinder(kernel.project, modules, shared).install()
    project_modules.install()
    checker.start(modules)
