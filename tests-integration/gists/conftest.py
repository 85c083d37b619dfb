import shutil

import pytest


@pytest.fixture
async def kernel(shared_agent):
    """As in the folder above, in a project that the previous test has left no files in."""
    project = shared_agent.project
    project.cli("stop")  # it may still be writing the registry
    for entry in [*project.path.iterdir(), *project.home.iterdir()]:
        if entry.is_dir():
            shutil.rmtree(entry)
        elif entry.name != "pyproject.toml":
            entry.unlink()
    await shared_agent.client.list_tools()
    await shared_agent.call("restart")
    while (await shared_agent.call("get_task", task_id="ambient")).digest:
        pass
    shared_agent.pushes.clear()
    return shared_agent


@pytest.fixture
def gist(kernel):
    """Writes a local gist."""
    return lambda name, text: kernel.project.write(f"gists/{name}.py", text)
