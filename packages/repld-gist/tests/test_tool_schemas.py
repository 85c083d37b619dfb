import os
import re
from pathlib import Path

import pytest

from repld_gist import describe
from repld_gist.source import Source
from repld_gist.tools import read_tools, share_names

PRELUDE = """
import enum, typing as t
from collections.abc import Sequence
from dataclasses import dataclass, field, KW_ONLY
from datetime import date as Day
from typing import *
from pydantic import BaseModel, Field
from elsewhere import Path as Route
import pathlib

class Colour(str, enum.Enum):
    RED = "r"
    CRIMSON = "r"
    BLUE = "b"
class Step(enum.Enum):
    UP = enum.auto()
class Side(enum.StrEnum):
    LEFT = enum.auto()
class Base(TypedDict, total=False):
    a: int
    b: Required[int]
class Child(Base):
    c: NotRequired[int]
    d: int
@dataclass(frozen=True)
class Point:
    x: int
    _: KW_ONLY
    y: int = field(default=2)
    z: int = field(init=False)
    count: ClassVar[int] = 0
class Model(BaseModel):
    name: str = Field(..., alias="Name", description="Who", min_length=1)
    _cache: int
class Plain:
    x: int
Id = NewType("Id", int)
Ids: TypeAlias = "list[Id]"
Loop = Loop
Row = TypedDict("Row", {"a-b": int}, total=False)
HELP = "From a constant"
"""
INTEGER, STRING, NULL = {"type": "integer"}, {"type": "string"}, {"type": "null"}


def tools_of(text):
    return read_tools(Source(PRELUDE + text))


@pytest.mark.parametrize(
    ("declaration", "schema"),
    [
        ("", STRING),
        (" = 3", STRING),
        (": str = 'a'", STRING | {"default": "a"}),
        (": float = 1e999", {"type": "number"}),
        (": bool = False", {"type": "boolean", "default": False}),
        (": list", {"type": "array", "items": {}}),
        (": dict", {"type": "object"}),
        (": Any", {}),
        (": Sequence[int]", {"type": "array", "items": INTEGER}),
        (": t.Dict[str, int]", {"type": "object", "additionalProperties": INTEGER}),
        (": tuple[int, int]", {"type": "array", "items": INTEGER, "minItems": 2, "maxItems": 2}),
        (": int | None = None", {"anyOf": [INTEGER, NULL]}),
        (": Optional[Union[int, 'str', int]]", {"anyOf": [INTEGER, STRING, NULL]}),
        (": Literal['a', 'b']", STRING | {"enum": ["a", "b"]}),
        (": Literal[1, True, None]", {"enum": [1, True, None]}),
        (": Literal[Colour.BLUE]", STRING | {"enum": ["b"]}),
        (": Annotated[int, 'How many']", INTEGER | {"description": "How many"}),
        (": Annotated[int, HELP] | None", {"anyOf": [INTEGER, NULL], "description": "From a constant"}),
        (": Annotated[int, Field(gt=0, pattern='x')]", INTEGER | {"exclusiveMinimum": 0}),
        (": list = Field(default_factory=list)", {"type": "array", "items": {}}),
        (": int = Field(default=10 * 10)", INTEGER),
        (": pathlib.Path", STRING),
        (": Day", STRING | {"format": "date"}),
        (": Colour = Colour.BLUE", STRING | {"enum": ["r", "b"], "default": "b"}),
        (": Step", STRING | {"enum": ["UP"]}),
        (": Side", STRING | {"enum": ["left"]}),
        (": Ids", {"type": "array", "items": INTEGER}),
        (": Row", {"type": "object", "properties": {"a-b": INTEGER}}),
        (": Child", {"type": "object", "properties": dict.fromkeys("abcd", INTEGER), "required": ["b", "d"]}),
        (": Point", {"type": "object", "properties": {"x": INTEGER, "y": INTEGER | {"default": 2}}, "required": ["x"]}),
        (
            ": Model",
            {
                "type": "object",
                "properties": {"Name": STRING | {"minLength": 1, "description": "Who"}},
                "required": ["Name"],
                "additionalProperties": True,
            },
        ),
    ],
)
def test_schemas(declaration, schema):
    found = tools_of(f"def _tool_t(p{declaration}): pass")
    assert found.tools[0].schema["properties"] == {"p": schema}
    assert found.tools[0].schema.get("required") == (None if " = " in declaration else ["p"])
    assert len(found.untyped) == (not declaration.startswith(":"))


@pytest.mark.parametrize("annotation", ["Route", "Plain", "Loop", "Missing", "'not valid('", "f(1)", "Callable[[], 1]"])
def test_an_unknown_type_takes_any_json_and_spoils_nothing(annotation):
    found = tools_of(f"def _tool_t(é_: int): pass\ndef _tool_u(a: int,\n  b: list[{annotation}]): pass")
    assert found.tools[0].schema["properties"] == {"a": INTEGER, "b": {"type": "array", "items": {}}}
    assert [problem[:2] for problem in found.untyped] == [(PRELUDE.count("\n") + 3, 3)]


DOUBLING = "A0 = int\n" + "".join(f"A{n + 1} = tuple[A{n}, A{n}]\n" for n in range(15))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("def _tool_(): pass", "1 to 48"),
        (f"def _tool_{'a' * 49}(): pass", "1 to 48"),
        ("def _tool_wait(): pass", "built-in"),
        ("def find(): pass\n_tool_find = cached(find)\n_tool_names = list()", "write it with `def`"),
        ("def _tool_t(år): pass", "rename 'år'"),
        (f"{DOUBLING}def _tool_t(a: A15): pass", "2,000 parts"),
        (f"def _tool_t(a: Literal['{'a' * 50_000}']): pass", "50,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_a_tool_that_hosts_would_reject_is_withheld(text, reason):
    found = tools_of(f"{text}\ndef _tool_fine(): pass")
    assert [tool.name for tool in found.tools] == ["fine"]
    assert reason in found.withheld[0].problem.message


def test_the_first_gist_keeps_a_shared_name():
    found = tools_of("def _tool_t(): pass")
    first, second = share_names({"one": found, "two": found}).values()
    assert first == found and second.tools == [] and "the gist one has" in second.withheld[0].problem.message


def test_only_handlers_of_the_removed_api_are_passed_over():
    handlers = "def _tool_old(args: dict): pass\ndef _tool_new(record: dict): pass\n"
    assert [tool.name for tool in tools_of(handlers).tools] == ["old", "new"]
    assert [tool.name for tool in tools_of(f"{handlers}__repld_tools__ = []").tools] == ["new"]


def test_the_standard_library_read_as_gists():
    library = Path(os.__file__).parent
    paths = [
        path
        for pattern in ("*.py", "asyncio/*.py", "email/*.py", "importlib/**/*.py")
        for path in library.glob(pattern)
    ]
    tools = 0
    for path in paths:
        source = Source(re.sub(rb"(?m)^(async )?def ", rb"\g<0>_tool_", path.read_bytes()))
        tools += len(read_tools(source).tools)
        Source(describe.outline(source))
    assert len(paths) > 200 and tools > 1000
