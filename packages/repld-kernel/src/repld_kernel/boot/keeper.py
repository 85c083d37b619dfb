"""The kernel's parent: a tiny process for the jobs that the kernel cannot do for itself.

It records how the kernel ended and ends the kernel's leftover children. And when a C call fills the
output pipe while holding the GIL, so that the kernel cannot read it, the keeper moves the bytes to a file.
"""

import mmap
import os
import select
import time

from repld_kernel import limits
from repld_kernel.output.rawpipe import DRAINS, KEEPER_READS, RESCUED, RawPipe
from repld_kernel.paths import KernelPaths, open_private

_STALL_SECONDS = 0.05
_EXIT_SECONDS = 2.0
_SECRETS_BYTES = 4 * 1024 * 1024
_REPLACED = "another program took its place, or its descriptors were closed"


class Inherited:
    """What the kernel gets from its keeper."""

    def __init__(self, lock: int, pipe: RawPipe) -> None:
        self.lock = lock
        self.pipe = pipe


def fork_kernel(settings: str, lock: int) -> Inherited:
    """Detach from the launcher and split in two. Only the kernel returns."""
    os.closerange(lock + 1, 4096)
    os.set_inheritable(lock, False)
    os.setsid()
    if os.fork():
        os._exit(0)
    pipe = RawPipe(*os.pipe(), mmap.mmap(-1, 3))
    os.set_blocking(pipe.reader, False)
    secrets = mmap.mmap(-1, _SECRETS_BYTES)
    # The kernel's end is closed by an exec, after which the process lives on but is no kernel.
    lifeline, kernels_end = os.pipe()
    kernel = os.fork()
    if not kernel:
        os.close(lifeline)
        os.setpgid(0, 0)
        from repld_kernel import known_secrets  # late: an idle keeper stays small

        known_secrets.share_through(secrets)
        return Inherited(lock, pipe)
    try:
        os.close(kernels_end)
        _keep(kernel, settings, pipe, secrets, lifeline)
    finally:
        os._exit(0)


def _keep(kernel: int, settings: str, pipe: RawPipe, secrets: mmap.mmap, lifeline: int) -> None:
    import fcntl  # late: only after the fork, so the kernel does not wait for these
    import signal
    from contextlib import suppress

    # While this lock is held, no launcher deletes the copy of the code that the kernel runs on.
    with suppress(OSError):
        fcntl.flock(os.open(os.path.dirname(os.path.dirname(limits.__file__)), os.O_RDONLY), fcntl.LOCK_SH)
    os.chdir("/")
    os.dup2(0, 1)
    os.dup2(0, 2)
    child_changed, wakeup = os.pipe()
    os.set_blocking(wakeup, False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(wakeup)
    replaced = False
    while not (ended := os.waitpid(kernel, os.WNOHANG))[0]:
        ready = select.select([child_changed, lifeline, pipe.reader], [], [])[0]
        if lifeline in ready and not select.select([child_changed], [], [], _EXIT_SECONDS)[0]:
            replaced = True
            os.kill(kernel, signal.SIGKILL)
        if child_changed in ready or lifeline in ready:
            os.read(child_changed, 512)
            continue
        drains = pipe.flags[DRAINS]
        select.select([child_changed], [], [], _STALL_SECONDS)
        if pipe.flags[DRAINS] == drains and not select.select([], [pipe.writer], [], 0)[1]:
            _rescue(pipe, secrets, _paths(settings))
    try:
        paths, code = _paths(settings), os.waitstatus_to_exitcode(ended[1])
        if _owner_of(paths) in (kernel, None):  # else ours was to replace that kernel, or has been replaced by it
            with open(paths.exit_code, "w", opener=open_private) as file:
                file.write(_REPLACED if replaced and code == -signal.SIGKILL else str(code))
            _rescue(pipe, secrets, paths)
    finally:
        os.killpg(kernel, signal.SIGKILL)


def _owner_of(paths: KernelPaths) -> int | None:
    import json

    try:
        with open(paths.info) as file:
            return int(json.load(file)["pid"])
    except (OSError, ValueError):
        return None


def _paths(settings: str) -> KernelPaths:
    import json  # late: an idle keeper stays small

    return KernelPaths(json.loads(settings)["folder"])


def _rescue(pipe: RawPipe, secrets: mmap.mmap, paths: KernelPaths) -> None:
    """Move the pipe's content to a file, until the pipe is quiet or the kernel is back."""
    if not select.select([pipe.reader], [], [], 0)[0]:
        return
    from repld_kernel import known_secrets

    known_secrets.learn_from(secrets)
    drains, held = pipe.flags[DRAINS], b""
    give_up = time.monotonic() + 0.5
    pipe.flags[KEEPER_READS] = pipe.flags[RESCUED] = 1
    try:
        while (
            pipe.flags[DRAINS] == drains
            and time.monotonic() < give_up
            and select.select([pipe.reader], [], [], 0.005)[0]
        ):
            data, held = known_secrets.mask_stream(held + os.read(pipe.reader, 1 << 20))
            _append(paths.rescued_output, data)
        if held:
            _append(paths.rescued_output, held)
    except OSError:
        pass  # with a full disk the bytes are lost, but the writer is free again
    finally:
        pipe.flags[KEEPER_READS] = 0


def _append(path: str, data: bytes) -> None:
    with open(open_private(path, os.O_RDWR), "r+b") as file:
        size = file.seek(0, os.SEEK_END)
        if size > limits.SPILL_HEAD_BYTES + limits.SPILL_TAIL_BYTES:
            # The middle becomes a hole, which takes no room and still has its length.
            file.seek(size - limits.SPILL_TAIL_BYTES)
            tail = file.read()
            file.truncate(limits.SPILL_HEAD_BYTES)
            file.seek(size - len(tail))
            file.write(tail)
        file.write(data)
