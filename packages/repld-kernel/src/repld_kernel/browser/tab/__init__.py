"""The object that code holds for a tab. Its methods check their arguments, and hand the work to the worker."""

from repld_kernel.browser.tab.acting import Acting
from repld_kernel.browser.tab.asking import Asking
from repld_kernel.browser.tab.captured import Captured
from repld_kernel.browser.tab.scripting import Scripting


class Tab(Acting, Asking, Captured, Scripting):
    """An attached tab. `repld help browser` describes it."""
