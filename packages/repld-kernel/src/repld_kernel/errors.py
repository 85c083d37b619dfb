"""Failures that a person or an agent can act on. Each message names the cause and the next step."""


class RepldError(Exception):
    """A failure whose message is fit to show as it is."""


class NoKernel(RepldError):
    """The project has no running kernel."""


class KernelBusy(RepldError):
    """The kernel is alive but did not answer in time."""


class KernelGone(RepldError):
    """The kernel ended before it answered."""
