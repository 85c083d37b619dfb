"""The features. Each is a module or a folder whose `install` takes the kernel's handle."""

from collections.abc import Callable

from repld_kernel import bearings, browser, debugging, gists, live, saving
from repld_kernel.adapters import completion, descriptors, libraries, project_folder, prompts, stops
from repld_kernel.handle import Kernel
from repld_kernel.importing import shadowing

FEATURES: tuple[Callable[[Kernel], None], ...] = (
    lambda kernel: shadowing.install(kernel.project),
    project_folder.install,
    prompts.install,
    descriptors.install,
    libraries.install,
    completion.install,
    stops.install,
    bearings.install,
    saving.install,
    debugging.install,
    live.install,
    gists.install,
    browser.install,
)
