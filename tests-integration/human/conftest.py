import json

import pytest

from harness import eventually
from harness.terminal import Terminal


@pytest.fixture
def open_pane():
    terminals = []

    async def open_pane(project, *arguments, **options):
        terminals.append(Terminal(project, *arguments, **options))
        await terminals[-1].shows("lists the keys")
        return terminals[-1]

    yield open_pane
    for terminal in terminals:
        terminal.close()


@pytest.fixture
def spawn(project):
    """Starts `repld` in the background, for the length of the test."""
    processes = []

    def spawn(*arguments, on=project):
        processes.append(on.spawn(*arguments, text=True))
        return processes[-1]

    yield spawn
    for process in processes:
        with process:
            process.kill()


@pytest.fixture
def next_gate():
    """Waits until `repld gate` lists a question."""

    async def next_gate(project):
        return (await eventually(lambda: json.loads(project.cli("gate", "--json").stdout)))[0]

    return next_gate
