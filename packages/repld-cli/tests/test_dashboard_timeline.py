from repld_cli.dashboard.changes import Revisions
from repld_cli.dashboard.timeline import ENTRIES, STEP, WINDOW, Timeline


def timeline_of(count):
    timeline = Timeline(Revisions())
    for index in range(count):
        timeline.put({"text": index}, f"Entry {index}.")
    return timeline


def texts(window):
    return [entry.record["text"] for entry in window.entries]


def test_only_the_latest_entries_are_kept():
    timeline = timeline_of(ENTRIES + 10)
    assert texts(timeline.window(0, "")) == list(range(10, 10 + WINDOW))
    assert texts(timeline.window(None, ""))[-1] == texts(timeline.window(10**9, ""))[-1] == ENTRIES + 9


def test_a_window_counts_what_it_leaves_out_and_steps_back():
    timeline = timeline_of(STEP + 7)
    latest = timeline.window(None, "")
    assert (latest.earlier, len(latest.entries), latest.later) == (7, STEP, 0)
    assert texts(timeline.window(latest.earlier_from, "")) == list(range(STEP + 7))
    assert texts(timeline.window(None, "ENTRY 3.")) == [3]
    assert texts(timeline.window(None, "no such text")) == []


def test_a_tasks_end_updates_its_start_in_place():
    timeline = Timeline(Revisions())
    timeline.put({"task": {"task_id": "t1", "done": False}, "code": "1 / 0"}, "1 / 0")
    timeline.put({"text": "later"})
    timeline.put({"task": {"task_id": "t1", "done": True}}, "ZeroDivisionError")
    task, later = timeline.window(None, "").entries
    assert task.record == {"task": {"task_id": "t1", "done": True}, "code": "1 / 0"}
    assert task.number < later.number < task.revision
    assert timeline.window(None, "1 / 0").entries == timeline.window(None, "zerodiv").entries == [task]
