"""The one place that makes the kernel's parts and wires them together."""

from __future__ import annotations

import asyncio
import json
import os
import sys
import time

import repld
import repld_kernel
from repld_kernel.adapters import sources, threads, venv
from repld_kernel.boot import unmockable
from repld_kernel.boot.features import FEATURES
from repld_kernel.boot.keeper import Inherited
from repld_kernel.boot.launch import Launch
from repld_kernel.control.events import Events
from repld_kernel.control.server import Server
from repld_kernel.control.thread import Control
from repld_kernel.execution.asyncio_tasks import AsyncioTasks
from repld_kernel.execution.cancelling import Cancelling
from repld_kernel.execution.interrupts import Interrupts
from repld_kernel.execution.loop import KernelLoop
from repld_kernel.execution.outcomes import Outcomes
from repld_kernel.execution.pauses import Pauses
from repld_kernel.execution.runner import Runner
from repld_kernel.execution.scheduler import Scheduler
from repld_kernel.execution.signals import Signals
from repld_kernel.execution.turns import Turns
from repld_kernel.execution.watchdog import Watchdog
from repld_kernel.execution.whereabouts import Whereabouts
from repld_kernel.failures import comprehensions
from repld_kernel.failures.latest import Failures
from repld_kernel.handle import Kernel
from repld_kernel.output.redirects import Redirects
from repld_kernel.output.router import Output
from repld_kernel.paths import KernelPaths
from repld_kernel.protocol import requests, wire
from repld_kernel.protocol.views import KernelInfo
from repld_kernel.records.journal import Journal
from repld_kernel.records.mailbox import HeldEvents
from repld_kernel.serving import operations
from repld_kernel.serving.claim import FolderClaim
from repld_kernel.serving.replies import Replies
from repld_kernel.serving.shutdown import Shutdown
from repld_kernel.serving.views import TaskViews
from repld_kernel.settings import Settings
from repld_kernel.tasks.register import Tasks
from repld_kernel.tasks.task import current_task
from repld_kernel.work.cells.compiler import Compiler
from repld_kernel.work.cells.init_file import INIT_FILE, InitFile
from repld_kernel.work.cells.open_blocks import OpenBlocks
from repld_kernel.work.cells.queue import CellQueue
from repld_kernel.work.cells.running import Cells
from repld_kernel.work.cells.scopes import Scopes
from repld_kernel.work.deferred import Deferred
from repld_kernel.work.display import Display
from repld_kernel.work.gates import Gates
from repld_kernel.work.hooks import Hooks
from repld_kernel.work.namespace import Namespace
from repld_kernel.work.notify import Notifier
from repld_kernel.work.pausing import Pausing
from repld_kernel.work.tickers import Tickers
from repld_kernel.workers.children import Children
from repld_kernel.workers.pools import Pools


def run_kernel(settings_json: str, inherited: Inherited) -> None:
    launch = Launch()
    settings = json.loads(settings_json)
    project, paths = settings["project"], KernelPaths(settings["folder"])
    os.chdir(project)
    sys.argv = [""]
    if sys.prefix != sys.base_prefix:
        venv.lead_path(sys.prefix)
    info = _describe_process(project, paths.kernel)

    control = Control()
    server = Server(control)
    journal = Journal(paths, info["pid"])
    events = Events(journal, HeldEvents(paths), control)
    output = Output(paths, inherited.pipe, control, server, current_task.get)
    tasks = Tasks(journal, events, output)
    redirects = Redirects(output, inherited.pipe.writer)

    failures = Failures(project)
    loop = KernelLoop()
    turns = Turns(loop)
    asyncio_tasks = AsyncioTasks(loop, control, output, events, failures.explain)
    scheduler = Scheduler(loop, turns, control, asyncio_tasks)
    interrupts = Interrupts(loop, control, asyncio_tasks)
    signals = Signals(loop, control, interrupts)
    cancelling = Cancelling(control, tasks, interrupts, asyncio_tasks)
    outcomes = Outcomes(control, tasks, output, redirects, failures.explain)
    runner = Runner(loop, turns, control, scheduler, tasks, interrupts, asyncio_tasks, outcomes)
    whereabouts = Whereabouts(loop, scheduler, asyncio_tasks)
    pauses = Pauses(loop, turns, control, scheduler, tasks, interrupts, asyncio_tasks)
    watchdog = Watchdog(loop, events, asyncio_tasks, interrupts, cancelling)

    hooks = Hooks()
    namespace = Namespace(paths)
    display = Display(control, output)
    compiler = Compiler(namespace.names)
    queue = CellQueue(control, tasks, output, whereabouts)
    open_blocks = OpenBlocks(control, tasks, whereabouts)
    cells = Cells(control, tasks, scheduler, runner, pauses, queue, open_blocks, compiler, namespace, display, hooks)
    init = InitFile(tasks, runner, cells, namespace, events)
    gates = Gates(control, server, journal, events, output, runner, paths, settings["cli"])

    shutdown = Shutdown(
        paths, control, tasks, output, redirects, loop, scheduler, asyncio_tasks, cancelling, namespace, failures
    )
    claim = FolderClaim(paths, info, inherited.lock, server, journal, output, tasks, shutdown)
    views = TaskViews(paths, tasks, output, whereabouts, cancelling, gates)
    replies = Replies(control, tasks, views, init, claim)
    kernel = Kernel.active = Kernel(
        project,
        paths,
        Settings(**settings["tool"]),
        hooks,
        namespace,
        display,
        Notifier(control, events, interrupts),
        Deferred(control, tasks, runner, namespace, display),
        Tickers(control, tasks, runner, cancelling, interrupts, display, output, events, failures.explain),
        gates,
        failures,
        Pausing(control, tasks, pauses, output, events),
        _control=control,
        _server=server,
        _events=events,
        _tasks=tasks,
        _scheduler=scheduler,
        _runner=runner,
        _asyncio_tasks=asyncio_tasks,
        _cancelling=cancelling,
        _whereabouts=whereabouts,
        _replies=replies,
        _shutdown=shutdown,
    )

    # Callbacks by which lower layers reach higher ones, which they may not import.
    control.on_bug = events.report_bug
    server.on_leave += [events.leave, gates.on_leave, tasks.announce_those_of]
    journal.on_record = lambda record: server.tell_followers({"record": record})
    journal.on_rotate = tasks.record_running
    output.checkpoints += [interrupts.checkpoint, signals.checkpoint]
    turns.on_escape = asyncio_tasks.on_escape
    loop.run_from_outside = runner.run_until_complete
    for step in (control.mark_forked, server.close_in_child, output.bypass, turns.mark_forked, claim.let_go, _disown):
        os.register_at_fork(after_in_child=step)

    for request, handler in {
        **operations.client_routes(events, journal, tasks),
        **operations.task_routes(
            tasks, cells, Scopes(tasks, whereabouts, pauses, failures), cancelling, views, replies
        ),
        **operations.gate_routes(gates),
        **operations.status_routes(info, server, tasks, cells, gates, output.ambient.path),
        requests.Stop: lambda request, call: shutdown.begin(),
    }.items():
        server.route(request, handler)
    control.repeat(1.0, output.drain)
    control.repeat(1.0, claim.repair)
    control.repeat(1.0, turns.let_handlers_run)
    control.repeat(watchdog.period, watchdog.look)
    control.call_later(3.0, claim.sweep)

    asyncio_tasks.install()
    interrupts.install()
    signals.install()
    comprehensions.install()
    threads.install(control, runner, interrupts, asyncio_tasks)
    children = Children(control, output)
    children.install()
    pools = Pools(children)
    pools.install()
    tasks.on_change.append(pools.on_task_change)
    hooks.before_code.append(sources.install(compiler.class_sources, namespace.restored_classes))
    if settings["adopts_venv"]:
        venv.install(kernel)
    sys.path.insert(0, paths.packages)  # for spawned workers, ahead of any repld that the project has installed
    for install in FEATURES:
        install(kernel)

    # Our imports come first, so that a project's own `queue.py` cannot break them.
    namespace.become_main({"repld": repld} | {name: getattr(repld, name) for name in repld.BUILT_IN})
    sys.path.insert(0, project)
    redirects.install()
    unmockable.install()
    turns.start()
    asyncio.set_event_loop(loop)
    if paths.kernel or not os.path.lexists(INIT_FILE):  # that file has to run before any import
        launch.import_ahead()

    # Nothing above may write to the runtime folder, which at a restart is still the old kernel's.
    with launch.moving_in(), control.lock:
        info["control_thread"] = control.start()
        journal.open()
        journal.append("boot", text=f"Kernel started on Python {info['python_version']}")
        events.open()
        claim.move_in()
        if settings["notice"]:
            events.emit("venv", settings["notice"], quiet=True)
        if not paths.kernel:  # the file may bind ports and start watchers, which only one kernel can
            init.run(project)
    scheduler.serve(lambda: shutdown.wants_main)
    shutdown.finish()


def _describe_process(project: str, kernel: str) -> KernelInfo:
    return KernelInfo(
        protocol=wire.VERSION,
        pid=os.getpid(),
        keeper_pid=os.getppid(),
        project=project,
        kernel=kernel,
        python=sys.executable,
        python_version=sys.version.split()[0],
        version=repld_kernel.__version__,
        started=time.time(),
    )


def _disown() -> None:
    Kernel.active = None
