"""Gists inside a kernel: importing them, running their tools, and checking what they need."""

from __future__ import annotations

from repld_kernel.gists.calls import ToolCalls
from repld_kernel.gists.checker import GistChecker
from repld_kernel.gists.finder import GistFinder
from repld_kernel.gists.modules import Modules
from repld_kernel.gists.shared_folder import SharedFolder
from repld_kernel.gists.tools import Tools
from repld_kernel.handle import Kernel
from repld_kernel.protocol.gists import CallTool, DescribeTools


def install(kernel: Kernel) -> None:
    shared = SharedFolder()
    links = f"{kernel.paths.folder}/linked-gists"
    modules = Modules()
    checker = GistChecker(kernel, shared, links)
    tools = Tools(modules)
    kernel.serve(DescribeTools, tools.describe)
    kernel.serve_as_task(CallTool, ToolCalls(kernel, modules, tools).plan)
    GistFinder(kernel.project, modules, shared, links).install()
    checker.start(modules)
