"""A project's checkpoints and autosaves, on disk in the user's state folder."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from functools import lru_cache
from glob import escape, glob

from repld_gist.folders import xdg_folder
from repld_kernel import clock, limits, processes
from repld_kernel.errors import RepldError
from repld_kernel.paths import digest
from repld_kernel.protocol.state import SaveView
from repld_kernel.records.files import DRAFT_SUFFIX
from repld_kernel.savefiles import layout
from repld_kernel.savefiles.layout import Index
from repld_kernel.wording import listed

AUTOSAVE_PREFIX = "autosave-"
_SUFFIX = ".state"
_NAME = re.compile(r"\w[\w .-]{0,59}")
# Of each kernel's name: the running process, and two before it.
_PROCESSES_KEPT = 3
# A restart may still be about to load a save of this age, however large it is.
_AWAITED_SECONDS = 3600


class SaveFolder:
    def __init__(self, project: str) -> None:
        self._root = os.path.join(xdg_folder("XDG_STATE_HOME", "~/.local/state"), "repld", "saves")
        self.path = os.path.join(self._root, digest(project))

    def create(self) -> None:
        for folder in (os.path.dirname(self._root), self._root, self.path):
            os.makedirs(folder, 0o700, exist_ok=True)
        self._check()

    def file_of(self, name: str) -> str:
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise RepldError(
                f"{name!r:.80} cannot name a checkpoint. Use up to 60 letters, digits, spaces, dots and dashes."
            )
        return f"{self.path}/{name}{_SUFFIX}"

    def existing(self, name: str) -> str:
        if not os.path.exists(path := self.file_of(name)):
            known = [each for each in self._names() if not each.startswith(AUTOSAVE_PREFIX)]
            others = f"This project has: {listed(known, 20)}." if known else "This project has none."
            raise RepldError(f"There is no checkpoint {name!r}. {others}")
        self._check()
        return path

    def remove(self, name: str) -> None:
        os.unlink(self.existing(name))

    def views(self) -> list[SaveView]:
        """Oldest first. One that cannot be read says why."""
        views = []
        for name in self._names():
            with suppress(FileNotFoundError):
                status = os.stat(path := self.file_of(name))
                views.append(_view_of(name, path, status.st_size, status.st_mtime, status.st_ctime_ns))
        return sorted(views, key=lambda view: view["time"])

    def new_autosave_name(self, kernel: str) -> str:
        """Names sort by time. They hold the kernel's, so that even a damaged file is known to be its latest."""
        return f"{AUTOSAVE_PREFIX}{kernel}{'-' if kernel else ''}{int(clock.now() * 1000):x}"

    def left_before(self, kernel: str, time: float) -> list[str]:
        """The autosaves that kernels of this name made before then, newest first."""
        return [name for name in self._autosaves(kernel) if _time_in(name) < time]

    def settle(self, name: str) -> None:
        """See that a save would outlast a power cut."""
        with suppress(OSError), open(self.file_of(name), "rb") as file:
            os.fsync(file.fileno())

    def prune(self, kernel: str) -> None:
        """Remove this kernel's autosaves that later ones replace, and what has expired in any project."""
        latest: dict[tuple[int, float], tuple[str, Index]] = {}
        names = []
        for name in self._autosaves(kernel):
            with suppress(RepldError, OSError), layout.opened(self.file_of(name)) as (_, index):
                latest.setdefault((index["pid"], index["started"]), (name, index))
                names.append(name)
        needed = set()
        for name, index in list(latest.values())[:_PROCESSES_KEPT]:
            needed |= {name, *(entry["older"]["save"] for entry in index["variables"].values() if "older" in entry)}
        for name in set(names) - needed:
            with suppress(OSError):
                os.unlink(self.file_of(name))
        self.expire()

    def expire(self) -> None:
        """Bound the age and the total size of all autosaves, and clear away what a kill left half written."""
        found = []
        for path in glob(f"{escape(self._root)}/*/{AUTOSAVE_PREFIX}*{_SUFFIX}"):
            with suppress(OSError):
                status = os.stat(path)
                found.append((status.st_mtime, status.st_size, path))
        unwanted, total = [], 0
        for modified, size, path in sorted(found, reverse=True):
            total += size
            age = clock.now() - modified
            if (total > limits.AUTOSAVE_TOTAL_BYTES and age > _AWAITED_SECONDS) or age > limits.AUTOSAVE_DAYS * 86400:
                unwanted.append(path)
        if drafts := glob(f"{escape(self._root)}/*/*{DRAFT_SUFFIX}"):
            living = {str(pid) for pid in processes.living()}
            unwanted += (path for path in drafts if path.split(".")[-2] not in living)
        for path in unwanted:
            with suppress(OSError):
                os.unlink(path)

    def _check(self) -> None:
        for folder in (self._root, self.path):
            layout.check_own(folder, os.stat(folder))

    def _names(self) -> list[str]:
        files = os.listdir(self.path) if os.path.isdir(self.path) else []
        names = (file.removesuffix(_SUFFIX) for file in files if file.endswith(_SUFFIX))
        return sorted(filter(_NAME.fullmatch, names))

    def _autosaves(self, kernel: str) -> list[str]:
        """Newest first."""
        pattern = re.escape(f"{AUTOSAVE_PREFIX}{kernel}{'-' if kernel else ''}") + "[0-9a-f]+"
        return sorted((name for name in self._names() if re.fullmatch(pattern, name)), key=_time_in, reverse=True)


@lru_cache(maxsize=64)
def _view_of(name: str, path: str, size: int, modified: float, last_change: int) -> SaveView:
    """An index can be megabytes long, so it is read again only after its file has changed."""
    view = SaveView(
        name=name,
        automatic=name.startswith(AUTOSAVE_PREFIX),
        time=modified,
        bytes=size,
        kernel="",
        cell=0,
        variables=[],
        problem=None,
    )
    try:
        with layout.opened(path) as (_, index):
            view |= {"time": index["time"], "kernel": index["kernel"], "cell": index["cell"]}
            view["variables"] = layout.saved_names(index)
    except (RepldError, PermissionError) as error:
        view["problem"] = str(error)
    return view


def _time_in(autosave: str) -> float:
    return int(autosave.rpartition("-")[2], 16) / 1000
