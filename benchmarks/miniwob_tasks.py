"""MiniWoB++ tasks, solved by scripts that see only `tree()`: `uv run benchmarks/miniwob_tasks.py [TASK...]`.

It measures whether the outline and the actions are enough for a task, not whether a model would find the steps. The
tasks are those that have a script in miniwob_steps/. Their time limits are lifted, and an instruction that holds a
password is read unmasked.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

import rig
from miniwob_steps import TASKS
from rig import Install

sys.path.append(str(rig.CHECKOUT / "tests-integration"))
from harness.chromium import Chromium


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=sorted(TASKS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--python", default="3.13")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    failures = []
    with tempfile.TemporaryDirectory() as folder, Chromium() as chromium:
        scratch = Path(folder)
        rig.uv("pip", "install", "--quiet", "--no-deps", "--target", scratch / "tasks", "miniwob==1.1.0")
        with rig.project(Install.of_checkout(scratch, options.python)) as project:
            project.env["REPLD_CHROME_PORT"] = str(chromium.port)
            with project.session() as session:
                session.exec(f"import sys; sys.path.append({str(Path(__file__).parent)!r})")
                session.exec("from miniwob_steps import play; tab = await browser.open('about:blank')")
                for task in options.tasks:
                    page = (scratch / f"tasks/miniwob/html/miniwob/{task}.html").as_uri()
                    for seed in seeds:
                        outcome = session.exec(f"print(await play(tab, {page!r}, {task!r}, {seed}))").strip()
                        if not outcome.startswith("solved"):
                            failures.append(task)
                            print(f"{task}, seed {seed}: {outcome}", flush=True)
    episodes = len(options.tasks) * len(seeds)
    solved = episodes - len(failures)
    row = [len(options.tasks), len(options.tasks) - len(set(failures)), episodes, solved, f"{solved / episodes:.1%}"]
    rig.print_table(["Tasks", "Solved on every seed", "Episodes", "Solved", "Share"], [list(map(str, row))])


if __name__ == "__main__":
    main()
