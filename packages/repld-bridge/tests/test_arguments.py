"""The schema that a host sees and the check of a call must agree."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from pydantic_core import ValidationError

from repld_bridge.gists.arguments import validator_for
from repld_gist.source import Source
from repld_gist.tools import read_tools

PRELUDE = """
from dataclasses import dataclass
from enum import Enum
from pydantic import BaseModel, Field
class Size(Enum):
    SMALL = 1
@dataclass
class Node:
    children: list["Node"]
    up: "Link" = None
Link = Node
Tree = int | list["Tree"]
class Model(BaseModel):
    size: Size
"""
# Each annotation comes with a value that it takes.
LEAVES = [
    *(("int", 1), ("str", "a"), ("float", 1.5), ("bool", True), ("None", None), ("Any", [1]), ("Unknown", {"a": 1})),
    *(("Path", "a/b"), ("date", "2020-01-02"), ("datetime", "2020-01-02T03:04:05Z"), ("time", "03:04:05Z")),
    *(("Decimal", "1.5"), ("Literal['a', 2, None]", 2), ("Size", 1), ("Model", {"size": 1}), ("Tree", [[1], 2])),
    *(("Node", {"children": [{"children": []}]}), ("Link", {"children": []}), ("dict[Size, int]", {"1": 1})),
]


def wrap(inner):
    def one(template, value):
        return inner.map(lambda each: (template.format(each[0]), value(each[1])))

    def two(template, value):
        return st.tuples(inner, inner).map(lambda ab: (template.format(ab[0][0], ab[1][0]), value(ab[0][1], ab[1][1])))

    return st.one_of(
        one("list[{}]", lambda value: [value]),
        one("tuple[{}, ...]", lambda value: [value, value]),
        one("dict[str, {}]", lambda value: {"key": value}),
        one("Optional[{}]", lambda value: None),
        one("Annotated[{}, 'Note']", lambda value: value),
        one("Annotated[{}, Field(ge=0.5, min_length=1, pattern='.')]", lambda value: value),
        one("{!r}", lambda value: value),
        two("{} | {}", lambda first, second: first),
        two("Union[{}, {}]", lambda first, second: second),
        two("tuple[{}, {}]", lambda first, second: [first, second]),
    )


ANNOTATIONS = st.recursive(st.sampled_from(LEAVES), wrap, max_leaves=5)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=4,
)


def tool_for(annotation):
    return read_tools(Source(f"{PRELUDE}def _tool_t(p: {annotation}): pass")).tools[0]


def arrays_have_items(schema):
    if isinstance(schema, dict):
        return (schema.get("type") != "array" or "items" in schema) and all(map(arrays_have_items, schema.values()))
    return not isinstance(schema, list) or all(map(arrays_have_items, schema))


@settings(derandomize=True, deadline=None, database=None, max_examples=250)
@given(ANNOTATIONS, JSON)
def test_any_annotation_gives_a_sound_schema_and_check(example, other):
    annotation, value = example
    tool = tool_for(annotation)
    Draft202012Validator.check_schema(tool.schema)
    assert tool.schema["type"] == "object" and arrays_have_items(tool.schema)
    Draft202012Validator(tool.schema).validate({"p": value})
    validator = validator_for(tool)
    json.dumps(validator.validate_python({"p": value}))
    try:
        json.dumps(validator.validate_python({"p": other}))
    except ValidationError:
        has_format = any(name in annotation for name in ("date", "time", "Decimal", "float", "Size"))
        assert has_format or not Draft202012Validator(tool.schema).is_valid({"p": other})


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        ("bool", None),
        ("str", 1),
        ("int", "one"),
        ("list[str]", "abc"),
        ("date", 86400),
        ("date", "2020-02-30"),
        ("Size", "SMALL"),
        ("Node", {"children": [], "typo": 1}),
        ("Annotated[int, Field(ge=0.5)]", 0),
        ("Annotated[int, Field(lt=2.5)]", 3),
        ("Annotated[str, Field(pattern='^(?!a)')]", "a"),
    ],
)
def test_refusals(annotation, value):
    with pytest.raises(ValidationError):
        validator_for(tool_for(annotation)).validate_python({"p": value})
