"""What the benchmarks share: throwaway installs, sandboxed projects, a raw MCP session and tables."""

from rig.figures import Row, figure, milliseconds, print_rows, print_table, resident_mb, verdict
from rig.installs import CHECKOUT, Install, uv
from rig.projects import Project, project
from rig.session import Session

__all__ = [
    "CHECKOUT",
    "Install",
    "Project",
    "Row",
    "Session",
    "figure",
    "milliseconds",
    "print_rows",
    "print_table",
    "project",
    "resident_mb",
    "uv",
    "verdict",
]
