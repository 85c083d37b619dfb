import os
import subprocess
import time
from pathlib import Path

import pytest

from repld_kernel import limits
from repld_kernel.paths import KernelPaths
from repld_kernel.records import journal
from repld_kernel.records.mailbox import HeldEvents, count_of
from repld_kernel.records.sweep import sweep


@pytest.fixture
def paths(tmp_path):
    paths = KernelPaths(str(tmp_path / "home"))
    (tmp_path / "home").mkdir(0o700)
    return paths


def event(seq, rank="normal"):
    return {"seq": seq, "time": time.time(), "content": str(seq), "meta": {}, "rank": rank, "origin": "user"}


def test_numbering_carries_on_past_a_torn_line(paths):
    first = journal.Journal(paths, 1)
    first.open()
    for text in ("short", "long" * 100_000):
        first.append("boot", text=text)
    first.close()
    with open(paths.journal, "ab") as file:
        file.write(b'{"seq":3,"ti')
    second = journal.Journal(paths, 2)
    second.open()
    second.append("boot", text="after")
    second.close()
    assert [(record["seq"], record["text"][:5]) for record in journal.newest_first(paths)] == [
        (3, "after"),
        (2, "longl"),
        (1, "short"),
    ]


@pytest.mark.parametrize("total", [3, 250, 1000])
def test_held_events_keep_their_count_and_their_essentials_across_kernels(paths, total):
    held = HeldEvents(paths)
    held.add(event(0, "essential"))
    for seq in range(1, total + 1):
        held.add(event(seq))
    essential, *ordinary = HeldEvents(paths).take()
    assert essential["seq"] == 0 and ordinary[-1]["seq"] == total
    assert len(ordinary) <= limits.MAILBOX_EVENTS and sum(map(count_of, ordinary)) == total
    assert HeldEvents(paths).take() == []


def test_the_sweep_takes_only_dead_kernels_old_files(paths):
    dead = subprocess.Popen(["true"])
    dead.wait()
    files = {
        "old": paths.spill(dead.pid, "old"),
        "recent": paths.spill(dead.pid, "recent"),
        "living": paths.spill(os.getpid(), "old"),
        "journal": paths.journal,
        "held": paths.held_events,
    }
    for name, path in files.items():
        Path(path).write_text("x")
        if name != "recent":
            os.utime(path, (0, 0))
    sweep(paths.root)
    assert [name for name, path in files.items() if os.path.exists(path)] == ["recent", "living"]
