"""What the browser raises. `repld.browser` has each public one as an attribute."""

from repld_kernel.errors import RepldError


class BrowserError(RepldError, RuntimeError):
    """A browser call failed."""


class BrowserTimeout(BrowserError, TimeoutError):
    """A deadline passed."""


class DialogOpen(BrowserError):
    """The page shows a dialog, and can do nothing until that is answered."""


class ActionFailed(BrowserError):
    """The input was sent, and did not do what was asked."""

    def __init__(self, problem: str, receipt: object = None) -> None:
        super().__init__(problem if receipt is None else f"{problem}\n{receipt!r}")
        self.receipt = receipt


class ScriptError(BrowserError):
    """JavaScript threw."""


class Refused(BrowserError):
    """Chrome turned a command down, most often because its document or element has gone."""
