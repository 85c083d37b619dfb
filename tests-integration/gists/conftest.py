import pytest


@pytest.fixture
def gist(kernel):
    """Writes a local gist."""
    return lambda name, text: kernel.project.write(f"gists/{name}.py", text)
