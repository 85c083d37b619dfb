"""What a launcher tells a new kernel through its environment, since other users can read a command line."""

from typing import TypedDict

VARIABLE = "REPLD_BRIEFING"


class Briefing(TypedDict):
    secrets: list[str]
    """Those of the project's `env-file`."""
    imports: list[str]
    """What to import while the kernel that it replaces is still saving and exiting."""
