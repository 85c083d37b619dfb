"""Gists inside a kernel: importing and reloading them, running their tools, and checking what they need."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from repld_kernel.gists import importlib_bootstrap
from repld_kernel.gists.calls import ToolCalls
from repld_kernel.gists.finder import GistFinder
from repld_kernel.gists.modules import Modules
from repld_kernel.gists.outdated import ProjectModules
from repld_kernel.gists.shared_folder import SharedFolder
from repld_kernel.gists.survey import Survey
from repld_kernel.runtime.kernel import Kernel


@contextmanager
def installed(kernel: Kernel) -> Iterator[None]:
    shared = SharedFolder()
    modules = Modules(kernel.project)
    survey = Survey(kernel, shared)
    project_modules = ProjectModules(kernel)
    kernel.cells.before_each.append(project_modules.check)
    ToolCalls(kernel, modules, before_each=project_modules.check)
    with (
        importlib_bootstrap.reloading(modules),
        GistFinder(kernel.project, modules, shared).installed(),
        project_modules.tracking(),
        survey.running(modules),
    ):
        yield
