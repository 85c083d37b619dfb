"""The kernel's hold on its runtime folder: claiming it, mending it, and clearing out dead kernels' files."""

from __future__ import annotations

import faulthandler
import os
import socket
from contextlib import suppress
from typing import TYPE_CHECKING

from repld_kernel.errors import RepldError
from repld_kernel.paths import open_private
from repld_kernel.records import files
from repld_kernel.records.sweep import sweep

if TYPE_CHECKING:
    from repld_kernel.runtime.kernel import Kernel


class Tenancy:
    def __init__(self, kernel: Kernel, lock: int) -> None:
        self._kernel = kernel
        self._home = kernel.home
        self._lock = lock
        self._socket_inode = 0
        self._fault_file = -1
        kernel.repair_home = self._repair
        kernel.control.repeat(1.0, self._repair)
        kernel.control.call_later(3.0, lambda: kernel.scheduler.spawn(lambda: sweep(self._home.root)))
        os.register_at_fork(after_in_child=self._let_go)

    def move_in(self) -> None:
        fault_file = open_private(self._home.fault, os.O_WRONLY | os.O_TRUNC)
        faulthandler.enable(fault_file, all_threads=False)
        if self._fault_file >= 0:
            os.close(self._fault_file)
        self._fault_file = fault_file
        files.write_json(self._home.info, self._kernel.info)
        with suppress(FileNotFoundError):
            os.unlink(self._home.socket)
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(self._home.socket)
        os.chmod(self._home.socket, 0o600)
        listener.listen(512)
        self._socket_inode = os.stat(self._home.socket).st_ino
        self._kernel.server.listen(listener)

    def _repair(self) -> None:
        """Come back after the runtime folder has been deleted, as a logout or a /tmp cleaner does."""
        with suppress(OSError):
            if os.stat(self._home.socket).st_ino == self._socket_inode and os.access(self._home.info, os.F_OK):
                return
        with suppress(OSError, RepldError):  # tried again in a second
            if not self._holds_lock():
                lock = files.try_lock(self._home)
                if lock is None:
                    self._give_way()
                    return
                os.close(self._lock)
                self._lock = lock
            self._home.create()
            self._kernel.output.remap()
            self._kernel.journal.reopen()
            self._kernel.tasks.record_running()
            self.move_in()

    def _holds_lock(self) -> bool:
        return os.path.exists(self._home.lock) and os.path.samestat(os.stat(self._home.lock), os.fstat(self._lock))

    def _give_way(self) -> None:
        """A newer kernel has the project, so once our clients have gone nobody can reach this one."""
        info = files.read_info(self._home)
        if info and info["pid"] != os.getpid() and not self._kernel.server.peers:
            self._kernel.stop()

    def _let_go(self) -> None:
        """A forked child must not keep the lock after the kernel has died, nor report its faults as ours."""
        if self._lock >= 0:
            os.close(self._lock)
            self._lock = -1
            faulthandler.disable()
