"""The browser beside repld-tool's, on one headless Chromium: `uv run benchmarks/browsing.py --python 3.13`."""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import rig
import samples
from rig import Install, milliseconds

sys.path.append(str(rig.CHECKOUT / "tests-integration"))
from harness.chromium import Chromium

SIZES = (10, 100, 1000)
HUGE = 20_000
# description: (cell, text that its reply must contain)
ACTIONS = {
    "`tab.fetch` of {} records": ("len((await tab.fetch(f'/{rows}.json'))['body']) == rows", "True"),
    "`tab.click`, on a page of {} rows": ("await tab.click('#save')\nawait tab.js('window.saves') > 0", "True"),
    "`tab.tree` of {} rows": ("'Order 1' in str(await tab.tree())", "True"),
}


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments: object) -> None:
        pass


def measure(install: Install, site: str, chrome_port: int) -> dict[str, float]:
    figures = {}
    with rig.project(install) as project:
        project.env["REPLD_CHROME_PORT"] = str(chrome_port)
        with project.session() as session:
            for rows in SIZES:
                session.exec(f"rows = {rows}; tab = await browser.open('{site}/{rows}.html')")
                for action, cell in ACTIONS.items():
                    figures[action.format(f"{rows:,}")] = milliseconds(partial(session.exec, *cell), 9, warm_up=1)
                session.exec("await tab.close()")
    return figures


def measure_huge(install: Install, site: str, chrome_port: int) -> float:
    """For repld alone."""
    with rig.project(install) as project:
        project.env["REPLD_CHROME_PORT"] = str(chrome_port)
        with project.session() as session:
            session.exec(f"tab = await browser.open('{site}/{HUGE}.html', timeout=100)")
            cell = f"await tab.wait_for('role=link[name=Open {HUGE - 1}]', timeout=100)"
            return milliseconds(partial(session.exec, cell), 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default="3.13")
    python = parser.parse_args().python
    with tempfile.TemporaryDirectory() as folder, Chromium() as chromium:
        scratch = Path(folder)
        for rows in (*SIZES, HUGE):
            (scratch / f"{rows}.html").write_text(samples.table_page(rows))
            (scratch / f"{rows}.json").write_text(json.dumps([{"id": n, "note": "x" * 100} for n in range(rows)]))
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=folder))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        installs = Install.of_checkout(scratch, python), Install.of_peer(scratch, python)
        ours, theirs = (measure(each, f"http://127.0.0.1:{server.server_port}", chromium.port) for each in installs)
        huge = measure_huge(installs[0], f"http://127.0.0.1:{server.server_port}", chromium.port)
    table = [
        [name, rig.figure(ours[name]), rig.figure(theirs[name]), f"{ours[name] / theirs[name]:.2f}"] for name in ours
    ]
    table.append([f"`role=` among {HUGE:,} rows", rig.figure(huge), "", ""])
    rig.print_table(["Work, in ms", "repld", "repld-tool", "Share"], table)


if __name__ == "__main__":
    main()
