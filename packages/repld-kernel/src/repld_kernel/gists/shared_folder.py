"""The folder that gists' dependencies are installed into, at the end of `sys.path`."""

from __future__ import annotations

import os
import site
import sys

from repld_gist.folders import dependency_folder


class SharedFolder:
    def __init__(self) -> None:
        self.path = dependency_folder()
        self._entries: set[str] = set()

    def refresh(self) -> None:
        """Make what was installed since the last call importable. This may run .pth files."""
        try:
            entries = set(os.listdir(self.path))
        except OSError:
            return
        if entries != self._entries:
            added, self._entries = entries - self._entries, entries
            # Python remembers that the folder was missing, or what it held.
            sys.path_importer_cache.pop(self.path, None)
            if any(entry.endswith(".pth") for entry in added):  # as an editable install leaves
                site.addsitedir(self.path)
