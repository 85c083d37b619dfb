import pytest

from repld_cli.dashboard.changes import Revisions
from repld_cli.dashboard.timeline import ENTRIES, STEP, WINDOW, Timeline


def timeline_of(count):
    timeline = Timeline(Revisions())
    for index in range(count):
        timeline.put({"index": index, "text": f"Entry <{index}>"})
    return timeline


def indexes(window):
    return [entry.item["index"] for entry in window.entries]


def task(path, **changes):
    size = path.stat().st_size
    known = {"task_id": path.parent.name, "kind": "cell", "label": "", "client": "me", "state": "running", "cell": 18}
    return {**known, "error": None, "spill_path": str(path), "size": size, "dropped": 0, **changes}


async def test_only_the_latest_entries_are_kept_and_a_search_says_so():
    timeline = timeline_of(ENTRIES + 10)
    assert indexes(await timeline.window(0, "")) == list(range(10, 10 + WINDOW))
    for first in (None, 10**9):
        assert indexes(await timeline.window(first, ""))[-1] == ENTRIES + 9
    assert "all but the latest 5,000" in (await timeline.window(None, "<3>")).unsearched


async def test_a_window_counts_what_it_leaves_out_and_steps_back():
    timeline = timeline_of(STEP + 7)
    latest = await timeline.window(None, "")
    assert (latest.earlier, len(latest.entries), latest.later) == (7, STEP, 0)
    assert indexes(await timeline.window(latest.earlier_from, "")) == list(range(STEP + 7))
    assert indexes(await timeline.window(None, "<3> ENTRY")) == [3]
    assert await timeline.window(None, "no such text") == ([], 0, 0, 0, "")


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("failed", True),
        ("running", False),
        ("[18]", True),
        ("zerodiv divide", True),
        ("STRASSE", True),
        ("boundary divide", True),
        ("boundary absent", False),
    ],
)
async def test_a_task_is_found_by_its_start_its_end_and_all_of_its_output(tmp_path, text, found):
    spill = tmp_path / "spill"
    spill.write_bytes(b"." * (1024 * 1024 - 4) + b"boundary \x1b[31mStra")
    timeline = Timeline(Revisions())
    timeline.put({"task": task(spill), "code": "divide()"}, "t1")
    timeline.put({"text": "later"})
    await timeline.window(None, text)
    spill.write_bytes(spill.read_bytes() + "ße".encode())
    timeline.put({"task": task(spill, state="failed", error="ZeroDivisionError")}, "t1")
    first, later = (await timeline.window(None, "")).entries
    assert first.number < later.number < first.revision
    assert (await timeline.window(None, text)).entries == [first] * found


async def test_a_search_names_output_that_has_gone(tmp_path):
    (spill := tmp_path / "spill").write_text("needle")
    timeline = Timeline(Revisions())
    timeline.put({"task": task(spill)}, tmp_path.name)
    spill.unlink()
    assert "output of 1 task that is no longer kept" in (await timeline.window(None, "needle")).unsearched
