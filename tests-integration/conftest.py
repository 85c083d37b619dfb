import compileall
import sysconfig
from unittest import mock

import pytest

from harness import Agent, Project


def pytest_configure(config):
    # Under PYTHONDONTWRITEBYTECODE, each process of each test would compile all that it imports.
    if not hasattr(config, "workerinput"):
        sources = [*config.rootpath.glob("packages/*/src"), config.rootpath / "tests-integration/harness"]
        for folder in (sysconfig.get_path("purelib"), *sources):
            compileall.compile_dir(folder, quiet=2)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Likewise, let pytest keep the test files that it has rewritten."""
    with mock.patch("sys.dont_write_bytecode", False):
        return (yield)


@pytest.fixture
def project():
    project = Project.temporary()
    yield project
    project.clean_up()


@pytest.fixture(scope="module")
def spawns_bridges():
    """A module overrides this if its bridges have to be the installed command, or children of the test's process."""
    return False


@pytest.fixture
async def connect(project, spawns_bridges):
    """Opens an agent, on this project unless given another."""
    agents = []

    async def connect(*arguments, on=project, **options):
        agents.append(await Agent(on, *arguments, spawn=spawns_bridges, **options).open())
        return agents[-1]

    yield connect
    for agent in agents:
        await agent.close()


@pytest.fixture
async def agent(connect):
    """An agent with a project of its own, in which no kernel has started."""
    return await connect()


@pytest.fixture
async def kernel(agent):
    """That agent, with a kernel that has run no cell, and with no unread events."""
    await agent.call("restart")
    while (await agent.call("get_task", task_id="ambient")).digest:
        pass
    agent.pushes.clear()
    return agent


@pytest.fixture(scope="module")
async def shared_agent(spawns_bridges):
    """For tests that can share one kernel, which saves a tenth of a second each."""
    project = Project.temporary()
    agent = await Agent(project, spawn=spawns_bridges).open()
    yield agent
    await agent.close()
    project.clean_up()
