"""Completion for the pane's prompt, loaded when it is first asked for."""

from repld_kernel.handle import Kernel
from repld_kernel.protocol.completion import Complete, Completions


def install(kernel: Kernel) -> None:
    def serve(request: Complete) -> Completions:
        from repld_kernel.adapters.completion.matching import complete

        return complete(request.line, kernel.namespace.names)

    kernel.serve(Complete, serve)
