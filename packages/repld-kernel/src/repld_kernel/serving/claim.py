"""The kernel's hold on its runtime folder: claiming it, mending it, and clearing out dead kernels' files."""

from __future__ import annotations

import faulthandler
import os
import socket
from contextlib import suppress

from repld_kernel.control.server import Server
from repld_kernel.control.thread import spawn
from repld_kernel.errors import RepldError
from repld_kernel.importing import bundled
from repld_kernel.output.router import Output
from repld_kernel.paths import KernelPaths, open_private
from repld_kernel.protocol.views import KernelInfo
from repld_kernel.records import files
from repld_kernel.records.journal import Journal
from repld_kernel.records.sweep import sweep
from repld_kernel.serving.shutdown import Shutdown
from repld_kernel.tasks.register import Tasks


class FolderClaim:
    def __init__(
        self,
        paths: KernelPaths,
        info: KernelInfo,
        lock: int,
        server: Server,
        journal: Journal,
        output: Output,
        tasks: Tasks,
        shutdown: Shutdown,
    ) -> None:
        self._paths = paths
        self._info = info
        self._server = server
        self._journal = journal
        self._output = output
        self._tasks = tasks
        self._shutdown = shutdown
        self._lock = lock
        self._packages = bundled.locate((*bundled.OWN_PACKAGES, "_repld_cloudpickle"))
        self._socket_inode = 0
        self._fault_file = -1

    def sweep(self) -> None:
        spawn(lambda: sweep(self._paths.root))

    def move_in(self) -> None:
        self._output.remap()
        fault_file = open_private(self._paths.fault, os.O_WRONLY | os.O_TRUNC)
        faulthandler.enable(fault_file, all_threads=False)
        if self._fault_file >= 0:
            os.close(self._fault_file)
        self._fault_file = fault_file
        self._link_packages()
        files.write_json(self._paths.info, self._info)
        with suppress(FileNotFoundError):
            os.unlink(self._paths.socket)
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(self._paths.socket)
        os.chmod(self._paths.socket, 0o600)
        listener.listen(512)
        self._socket_inode = os.stat(self._paths.socket).st_ino
        self._server.listen(listener)

    def repair(self) -> None:
        """Come back after the runtime folder has been deleted, as a logout or a /tmp cleaner does."""
        with suppress(OSError):
            if os.stat(self._paths.socket).st_ino == self._socket_inode and os.access(self._paths.info, os.F_OK):
                return
        with suppress(OSError, RepldError):  # tried again in a second
            if not files.take_lock(self._paths, self._lock):
                lock = files.try_lock(self._paths)
                if lock is None:
                    self._give_way()
                    return
                os.close(self._lock)
                self._lock = lock
            self._paths.create()
            self._journal.reopen()
            self._tasks.record_running()
            self.move_in()

    def _link_packages(self) -> None:
        """A spawned worker inherits only `sys.path`, and must be able to load code that imports `repld`."""
        os.makedirs(self._paths.packages, 0o700, exist_ok=True)
        for name, folder in self._packages.items():
            with suppress(FileNotFoundError):
                os.unlink(f"{self._paths.packages}/{name}")
            os.symlink(folder, f"{self._paths.packages}/{name}")

    def _give_way(self) -> None:
        """A newer kernel has the project, so once our clients have gone nobody can reach this one."""
        info = files.read_info(self._paths)
        if info and info["pid"] != os.getpid() and not self._server.peers:
            self._shutdown.begin()

    def let_go(self) -> None:
        """A forked child must not keep the lock after the kernel has died, nor report its faults as ours."""
        if self._lock >= 0:
            os.close(self._lock)
            self._lock = -1
            faulthandler.disable()
