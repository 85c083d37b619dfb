import pytest

from harness.project import eventually


@pytest.fixture
def saves():
    """Gives the folder that holds a project's saved state."""
    return lambda project: next(project.home.glob(".local/state/repld/saves/*"))


@pytest.fixture
def autosaved():
    """Waits until an agent's kernel has saved itself as of a cell."""

    async def is_saved(agent, cell):
        return f"Saved as of cell {cell}," in await agent.resource("repld://vars")

    return lambda agent, cell: eventually(lambda: is_saved(agent, cell))


@pytest.fixture
async def cleared(shared_agent):
    """An agent whose kernel has no variables. It saves the cost of a restart."""
    await shared_agent.run("[globals().pop(name) for name in list(globals()) if name[0] != '_'];")
    return shared_agent
