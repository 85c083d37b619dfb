import pytest

from repld_bridge.gists.listing import listing_of
from repld_gist.source import Source
from repld_gist.tools import read_tools


def tool_with(docstring):
    code = f"def _tool_t(a: int, b: Annotated[int, 'Its own']):\n    {docstring!r}"
    return read_tools(Source(code)).tools[0]


@pytest.mark.parametrize(
    "sections",
    [
        "\nArgs:\n    a: How\n        many.\n    b: Other.",
        "\n\nMore.\n\nArgs:\n    a (int): How many.\n\nReturns:\n    The sum.",
        "\n\nParameters\n----------\nb, a : int\n    How\n    many.",
        "\n:param a: How many.\n:raises KeyError: Never.",
    ],
)
def test_descriptions_come_from_the_docstring(sections):
    listed = listing_of("g", tool_with(f"Add two\nnumbers.{sections}".replace("\n", "\n    ")))
    assert listed.description == "Add two numbers."
    assert [each["description"] for each in listed.input_schema["properties"].values()] == ["How many.", "Its own"]


@pytest.mark.parametrize(
    "docstring", ["Add.\n\nArgs:\n    no colon", "Add.\n\n: :", "Add.\n\n:param:\n@param", "Add.\n\n\ud800"]
)
def test_a_malformed_docstring_still_describes(docstring):
    assert listing_of("g", tool_with(docstring)).description == "Add."


def test_a_default_that_is_a_credential_is_not_listed():
    code = """
import dataclasses
KEY = "sk-live-4f9a8b7c6d5e4f3a2b1c"
@dataclasses.dataclass
class Login:
    password: str = "hunter2"
    default: str = "guest"
def _tool_t(login: Login | None, api_key: str = KEY, sort_key: str = "name"): ...
"""
    listed = str(listing_of("g", read_tools(Source(code)).tools[0]))
    assert [word in listed for word in ("sk-live", "hunter2", "'guest'", "'name'")] == [False, False, True, True]


@pytest.mark.parametrize("properties", [{"å": {}}, {"a": {"enum": ["\ud800"]}}, {"a": {"enum": ["a" * 50_000]}}])
def test_a_real_schema_that_hosts_would_reject_is_not_listed(properties):
    tool = tool_with("")
    assert listing_of("g", tool, {"type": "object", "properties": properties}).input_schema == tool.schema
