import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from harness.project import PATIENCE, unavailable

QUIET_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup",  # loading these is half of the cost of a start
    # Every name under .test is this machine, and no other name resolves.
    "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


def chromium_program():
    """The installed browser. Without one the test is skipped, or fails in CI."""
    names = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        unavailable("no Chromium or Chrome is on PATH")
    return program


class Chromium:
    """A headless browser on a port and a profile of its own: `with Chromium() as chromium`.

    Point a kernel at it with `project.env["REPLD_CHROME_PORT"] = str(chromium.port)`, or `browser.connect(port)`.
    """

    def __init__(self, *flags, display=None):
        """With an X `display`, it has a window there."""
        self._display = {"DISPLAY": display} if display else {}
        mode = "--ozone-platform=x11" if display else "--headless"
        self._command = [chromium_program(), mode, "--remote-debugging-port=0", *QUIET_FLAGS, *flags]
        if os.geteuid() == 0:
            self._command.append("--no-sandbox")

    def __enter__(self):
        self._sandbox = Path(tempfile.mkdtemp(prefix="repld-chromium-"))
        self.profile = self._sandbox / "profile"
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
        self.process = subprocess.Popen(
            [*self._command, f"--user-data-dir={self.profile}", "about:blank"],
            env=inherited | self._display | {"HOME": str(self._sandbox), "TMPDIR": str(self._sandbox)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            port, path = self._announced()
        except BaseException:
            self.close()
            raise
        self.port = int(port)
        self.websocket_url = f"ws://127.0.0.1:{port}{path}"
        return self

    def __exit__(self, *exception):
        self.close()

    def close(self):
        if self.process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        shutil.rmtree(self._sandbox, ignore_errors=True)

    def _announced(self):
        announcement = self.profile / "DevToolsActivePort"
        deadline = time.monotonic() + 2 * PATIENCE
        while not announcement.exists() or len(lines := announcement.read_text().split()) < 2:
            assert self.process.poll() is None, f"Chromium ended with status {self.process.returncode}"
            assert time.monotonic() < deadline, "Chromium never announced its port"
            time.sleep(0.02)
        return lines
