"""A network namespace that has only loopback. As a program, this file holds it open."""

import fcntl
import os
import signal
import socket
import struct
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1


class Network:
    """`listener` is a socket inside it, which the test's own process can serve."""

    def __init__(self):
        as_user = os.geteuid() != 0
        ours, theirs = socket.socketpair()
        with theirs:
            unshare = ["unshare", "--net", *["--map-current-user", "--keep-caps"] * as_user]
            self._holder = subprocess.Popen([*unshare, sys.executable, "-I", __file__], stdin=theirs)
        self._lifeline = ours
        _, descriptors, *_ = socket.recv_fds(ours, 1, 1)
        if not descriptors:
            ours.close()
            raise OSError(f"unshare ended with exit code {self._holder.wait()}")
        self.listener = socket.socket(fileno=descriptors[0])
        self._name = os.readlink(f"/proc/{self._holder.pid}/ns/net")
        assert self._name != os.readlink("/proc/self/ns/net")
        self.enter = [
            "nsenter",
            f"--target={self._holder.pid}",
            "--net",
            *["--user", "--preserve-credentials"] * as_user,
        ]
        """Put this before a command to run it inside."""

    def processes(self):
        """The command line of everything that was started inside, by pid."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if os.readlink(folder / "ns/net") == self._name and int(folder.name) != self._holder.pid:
                    found[int(folder.name)] = (folder / "cmdline").read_bytes().decode().replace("\0", " ")
        return found

    def close(self):
        while left := self.processes():
            for pid in left:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        self.listener.close()
        self._lifeline.close()
        self._holder.wait()


def _hold():
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    with socket.socket() as listener, socket.socket(fileno=0) as lifeline:
        fcntl.ioctl(listener, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
        listener.bind(("127.0.0.1", 0))
        listener.listen()
        socket.send_fds(lifeline, [b"."], [listener.fileno()])
        lifeline.recv(1)


if __name__ == "__main__":
    _hold()
