"""The timelines, on a real journal and with no kernel."""

import os

import pytest

from repld_cli.dashboard import timeline
from repld_cli.dashboard.changes import Revisions
from repld_cli.dashboard.history import History
from repld_kernel.paths import Home
from repld_kernel.records.journal import Journal


@pytest.fixture
def home(project):
    home = Home(str(project.runtime / "repld" / "home"))
    home.create()
    return home


def write(home, *contents):
    journal = Journal(home, 1)
    records = []
    journal.on_record = records.append
    for content in contents:
        journal.append_event(content, {}, "normal")
    journal.close()
    return records


def shown(history, first=None, search=""):
    return [entry.record["event"]["content"] for entry in history.events.window(first, search).entries]


def test_a_gap_in_the_pushes_is_filled_and_a_repeat_is_ignored(home):
    history = History(home, Revisions())
    one, two, _, four = write(home, "one", "two", "three", "four")
    for record in (one, four, two):
        history.receive(record)
    history.catch_up()
    assert shown(history) == ["one", "two", "three", "four"]


def test_a_new_journal_replaces_the_history(home):
    history = History(home, Revisions())
    write(home, "old", "older")
    history.catch_up()
    os.unlink(home.journal)
    history.catch_up()
    assert shown(history) == ["old", "older"]
    write(home, "new")
    history.catch_up()
    assert shown(history) == ["new"]


def test_only_the_latest_entries_are_kept(home):
    history = History(home, Revisions())
    write(home, *map(str, range(timeline.ENTRIES + 10)))
    history.catch_up()
    assert shown(history, first=1) == [str(number) for number in range(10, 10 + timeline.WINDOW)]
    assert shown(history)[-1] == shown(history, first=10**9)[-1] == str(timeline.ENTRIES + 9)
    assert shown(history, search="no such text") == []
