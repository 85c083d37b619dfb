"""Where a feature that imports files in its own way, as gists do, meets the one that keeps modules up to date."""

from __future__ import annotations

from importlib.machinery import ModuleSpec, SourceFileLoader
from types import CodeType
from typing import ClassVar


class LiveLoader(SourceFileLoader):
    """Loads a module that any repeated import brings up to date, wherever its file is."""

    generation: ClassVar[int] = 0
    """Goes up whenever any of the user's own modules is imported or updated."""

    def get_code(self, fullname: str) -> CodeType:
        """Reads and writes no .pyc file."""
        return self.source_to_code(self.get_data(self.path), self.path)

    def relocated(self) -> ModuleSpec | None:
        """What an import would load now, if that is another file."""
        return None

    def prepare(self, content: bytes) -> None:
        """Statements of this source are about to run."""

    def accept(self, content: bytes) -> None:
        """The module has been updated to this source."""

    def explain(self, error: ImportError) -> None:
        """Add what helps to an import that failed inside the module."""
