"""Where a kernel keeps its files. Uses `os.path`, since `pathlib` would slow every command's start."""

from __future__ import annotations

import os
import stat

from repld_kernel.errors import RepldError
from repld_kernel.internals.hashing import blake2s

# macOS allows 104 bytes in a socket address, Linux 108.
_SOCKET_PATH_BYTES = 100
_MAIN_NAMES = ("main", "default")
_NAME_CHARS = 32
_NAME_ALPHABET = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"


def runtime_folder() -> str:
    """The folder that holds this user's kernels. It may not exist yet."""
    base = os.environ.get("XDG_RUNTIME_DIR", "")
    if not os.path.isabs(base):
        base = f"/run/user/{os.getuid()}"
        if not os.path.isdir(base):
            return _shared_tmp_folder()
    return os.path.join(base, "repld")


def wake_folder(*, create: bool = False) -> str:
    """Where bridges listen for `repld wait`, each on a socket named after its pid."""
    folder = runtime_folder()
    if len(os.fsencode(f"{folder}/4194304-wake")) > _SOCKET_PATH_BYTES:
        folder = _shared_tmp_folder()
    if create:
        os.makedirs(folder, 0o700, exist_ok=True)
    _check_private(folder)
    return folder


def _shared_tmp_folder() -> str:
    return f"/tmp/repld-{os.getuid()}"


def digest(path: str) -> str:
    return blake2s(os.fsencode(path), digest_size=8).hexdigest()


def working_directory() -> str:
    """Empty if it has been deleted."""
    try:
        return os.getcwd()
    except OSError:
        return ""


def open_private(path: str, flags: int) -> int:
    """Open or create a file that only this user can read. Usable as `open`'s opener."""
    return os.open(path, flags | os.O_CREAT, 0o600)


def _check_private(folder: str) -> None:
    try:
        found = os.lstat(folder)
    except (FileNotFoundError, NotADirectoryError):
        return
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid():
        raise RepldError(
            f"The runtime folder {folder} is not a folder that you own. "
            "Set XDG_RUNTIME_DIR to a private folder of yours."
        )
    if found.st_mode & 0o077:
        os.chmod(folder, 0o700)


class KernelPaths:
    """The paths of one kernel's files, which outlast it, so a crash can be explained."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.root = os.path.dirname(folder)
        self.kernel = os.path.basename(folder).partition(".")[2]
        """Its name. The project's main kernel has none."""
        self.lock = f"{folder}/lock"
        self.info = f"{folder}/kernel.json"
        self.journal = f"{folder}/journal.jsonl"
        self.held_events = f"{folder}/held.jsonl"
        self.variable_names = f"{folder}/names"
        self.unflushed_output = f"{folder}/unflushed"
        self.rescued_output = f"{folder}/rescued"
        self.fault = f"{folder}/fault"
        self.exit_code = f"{folder}/exit-code"
        self.stop_marker = f"{folder}/stopping"
        self.stop_reason = f"{folder}/stop-reason.json"
        self.ending = f"{folder}/ending.json"
        self.last_save = f"{folder}/last-save.json"
        self.launch = f"{folder}/launch.json"
        self.packages = f"{folder}/packages"
        self.socket = f"{folder}/socket"
        if len(os.fsencode(self.socket)) > _SOCKET_PATH_BYTES:
            self.socket = f"{_shared_tmp_folder()}/{digest(folder)}.socket"
        self._folders = (self.root, folder, os.path.dirname(self.socket))

    @classmethod
    def of(cls, project: str, kernel: str = "") -> KernelPaths:
        kernel = "" if kernel in _MAIN_NAMES else kernel
        if kernel and (len(kernel) > _NAME_CHARS or kernel.strip(_NAME_ALPHABET)):
            raise RepldError(
                f"{kernel!a:.60} cannot name a kernel. Use up to {_NAME_CHARS} letters, digits, dashes and underscores."
            )
        return cls(os.path.join(runtime_folder(), digest(project) + (f".{kernel}" if kernel else "")))

    @classmethod
    def named(cls, project: str) -> list[KernelPaths]:
        """The paths of each named kernel that the project has had."""
        start = cls.of(project).folder + "."
        return sorted((paths for paths in cls.all() if paths.folder.startswith(start)), key=lambda paths: paths.kernel)

    @classmethod
    def all(cls) -> list[KernelPaths]:
        """The paths of every kernel that this user has run."""
        root = runtime_folder()
        _check_private(root)
        if not os.path.isdir(root):
            return []
        with os.scandir(root) as entries:
            return [cls(entry.path) for entry in entries if entry.is_dir()]

    def spill(self, pid: int, task_id: str) -> str:
        return f"{self.root}/{pid}-{task_id}.out"

    def check(self) -> None:
        """Refuse folders that someone else controls."""
        for folder in self._folders:
            _check_private(folder)

    def create(self) -> None:
        for folder in self._folders:
            try:
                os.makedirs(folder, 0o700, exist_ok=True)
            except OSError as error:
                raise RepldError(
                    f"Cannot create the runtime folder {folder}: {error.strerror}. "
                    "Set XDG_RUNTIME_DIR to a folder that you can write to."
                ) from error
            _check_private(folder)
