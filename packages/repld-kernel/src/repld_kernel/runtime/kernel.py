"""The kernel: one object that owns the runtime's parts."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ClassVar

from repld_kernel.paths import Home
from repld_kernel.protocol import wire
from repld_kernel.protocol.views import KernelInfo
from repld_kernel.records.journal import Journal
from repld_kernel.records.mailbox import HeldEvents
from repld_kernel.runtime import shutdown
from repld_kernel.runtime.background import Background
from repld_kernel.runtime.cancelling import Cancelling
from repld_kernel.runtime.cells import Cells
from repld_kernel.runtime.control import Control
from repld_kernel.runtime.display import Display
from repld_kernel.runtime.events import Events
from repld_kernel.runtime.gates import Gates
from repld_kernel.runtime.interrupts import Interrupts
from repld_kernel.runtime.loop import KernelLoop
from repld_kernel.runtime.namespace import Namespace
from repld_kernel.runtime.output import Output
from repld_kernel.runtime.rawpipe import RawPipe
from repld_kernel.runtime.runner import Runner
from repld_kernel.runtime.scheduler import Scheduler
from repld_kernel.runtime.server import Server
from repld_kernel.runtime.tasks import Tasks
from repld_kernel.runtime.tickers import Tickers


class Kernel:
    """Create it on the main thread. `lock` guards the state of every part."""

    active: ClassVar[Kernel | None] = None
    """The kernel of this process, for the `repld` module to find."""

    def __init__(self, project: str, home: Home, pipe: RawPipe, cli: str) -> None:
        self.project = project
        self.home = home
        self.cli = cli
        """How a person runs `repld` from any terminal."""
        self.info = KernelInfo(
            protocol=wire.VERSION,
            pid=os.getpid(),
            keeper_pid=os.getppid(),
            project=project,
            python=sys.executable,
            python_version=sys.version.split()[0],
            started=time.time(),
        )
        self.stopping = False
        self.forked = False
        self.repair_home: Callable[[], None] = lambda: None
        self.lock = threading.RLock()
        self.control = Control(self.lock)
        self.server = Server(self.control)
        self.journal = Journal(home, os.getpid())
        self.events = Events(self.journal, HeldEvents(home), self.server, self.control)
        self.output = Output(home, pipe, self.lock, self.control, self.server)
        self.loop = KernelLoop()
        self.scheduler = Scheduler(self.loop, self.lock, self.control)
        self.background = Background(self)
        self.interrupts = Interrupts(self)
        self.tasks = Tasks(self)
        self.cancelling = Cancelling(self)
        self.runner = Runner(self)
        self.display = Display(self)
        self.namespace = Namespace(home)
        self.cells = Cells(self)
        self.tickers = Tickers(self)
        self.gates = Gates(self)
        self.control.on_bug = self._report_bug
        self.journal.append("boot", text=f"Kernel started on Python {self.info['python_version']}")
        os.register_at_fork(after_in_child=self._disown)

    @contextmanager
    def activated(self) -> Iterator[None]:
        Kernel.active = self
        try:
            yield
        finally:
            Kernel.active = None

    def stop(self) -> None:
        shutdown.stop(self)

    def _report_bug(self, details: str) -> None:
        self.events.emit(f"repld itself failed; please report this.\n{details}", {"kind": "bg_task_error"})

    def _disown(self) -> None:
        """In a forked child there is no kernel: only this thread lives on, and the files are the parent's."""
        self.forked = True
        Kernel.active = None
        self.server.close_in_child()
        self.output.bypass()
        self.loop.timed_selector.forked = True
