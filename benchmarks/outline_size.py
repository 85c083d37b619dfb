"""The size of `tree()` beside Playwright MCP's snapshot, on real apps: `uv run benchmarks/outline_size.py`.

Both read the same tabs of one headless Chromium. Nothing is cut from our outline, and the heading with the
address and title is left out of both. It needs npm.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import rig
from rig import Install

sys.path.append(str(rig.CHECKOUT / "tests-integration"))
from browser import real_apps
from harness.chromium import Chromium

PEER = "@playwright/mcp@0.0.88"
_LOG_IN = f"""
await tab.type_text("label=Username", "admin")
await tab.type_text("label=Password", {real_apps.PASSWORD!r}, enter=True, timeout=30)
"""
# page: (app, the cell that leads there from the page before, a text that it shows when it is ready)
PAGES = {
    "Django admin, login": ("django_admin", "await tab.navigate(url)", "Username"),
    "Django admin, index": ("django_admin", _LOG_IN, "Recent actions"),
    "Django admin, 21 users": ("django_admin", "await tab.click('text=Users')", "user19"),
    "Django admin, a user's form": ("django_admin", "await tab.click('text=user03')", "Chosen groups"),
    "JupyterLab, launcher": ("jupyterlab", "await tab.navigate(url)", "Markdown File"),
    "Streamlit, a form": ("streamlit", "await tab.navigate(url)", "Pot"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default="3.13")
    python = parser.parse_args().python
    rows = []
    with ExitStack() as held:
        scratch = Path(held.enter_context(tempfile.TemporaryDirectory()))
        subprocess.run(["npm", "install", "--silent", "--prefix", scratch, PEER], check=True)
        node = subprocess.check_output(["node", "-p", "process.execPath"], text=True).strip()
        programs = real_apps.install(scratch / "apps")
        chromium = held.enter_context(Chromium("--window-size=1280,900"))
        project = held.enter_context(rig.project(Install.of_checkout(scratch, python)))
        project.env["REPLD_CHROME_PORT"] = str(chromium.port)
        ours = held.enter_context(project.session())
        peer = [node, str(scratch / "node_modules/.bin/playwright-mcp"), f"--cdp-endpoint={chromium.websocket_url}"]
        theirs = held.enter_context(project.session(*peer))
        ours.exec("tab = await browser.get('about:blank')")
        urls = {}
        for page, (app, cell, ready) in PAGES.items():
            if app not in urls:
                (scratch / app).mkdir()
                urls[app] = held.enter_context(getattr(real_apps, app)(programs, scratch / app))
            ours.exec(f"url = {urls[app]!r}\n{cell}\nawait tab.wait_for('text={ready}', timeout=90)")
            size = ours.number("len((await tab.tree(items=10_000, chars=1_000_000)).split('\\n', 2)[2])")
            snapshot = theirs.call("browser_snapshot", ready).partition("```yaml")[2]
            rows.append([page, rig.figure(size), rig.figure(len(snapshot)), f"{size / len(snapshot):.2f}"])
    rig.print_table(["Page, in characters", "repld", "Playwright MCP", "Share"], rows)


if __name__ == "__main__":
    main()
