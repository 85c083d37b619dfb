"""The filter: every word, in any order and any case, in an entry's own text or in its output."""

from __future__ import annotations

import os
from functools import lru_cache

from repld_kernel.protocol.views import TaskSummary
from repld_kernel.records.parts import TaskOutput
from repld_kernel.records.preview import decode

# So that a word is found where two pieces of a file meet.
_OVERLAP_BYTES = 1024


class Search:
    """Remembers how far it has read each output, since it is asked again whenever one grows."""

    def __init__(self, text: str) -> None:
        self.words = frozenset(text.casefold().split())
        self.incomplete: set[str] = set()
        """The tasks whose output is not all kept."""
        self._read: dict[str, tuple[int, frozenset[str]]] = {}

    def finds(self, text: str, task: TaskSummary | None = None) -> bool:
        """`text` is in lower case already. With a task, this may read its files."""
        missing = {word for word in self.words if word not in text}
        return not missing or (task is not None and missing <= self._words_in_output(task))

    def _words_in_output(self, task: TaskSummary) -> frozenset[str]:
        start, found = self._read.get(task["task_id"], (0, frozenset()))
        if start >= task["size"]:
            return found
        if task["dropped"] or not os.path.exists(task["spill_path"] or ""):
            self.incomplete.add(task["task_id"])
        before = b""
        for piece in TaskOutput(task).pieces(max(start - _OVERLAP_BYTES, 0), task["size"]):
            if found == self.words:
                break
            text = decode(before + piece).casefold()
            found |= {word for word in self.words if word in text}
            before = piece[-_OVERLAP_BYTES:]
        self._read[task["task_id"]] = (task["size"], found)
        return found


search_for = lru_cache(8)(Search)
