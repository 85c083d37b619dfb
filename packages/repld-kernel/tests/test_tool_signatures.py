"""A handler's real signature: its schema and the check of a call, which agree with each other and with the source."""

import json
import sys
import types

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from repld_gist.source import Source
from repld_gist.tools import read_tools
from repld_kernel.errors import RepldError
from repld_kernel.gists.signatures import Signature

PRELUDE = """
from dataclasses import InitVar, dataclass, field
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum, auto
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, Optional, TYPE_CHECKING, TypedDict, Union
from annotated_types import Ge
from pydantic import BaseModel, Field
if TYPE_CHECKING:
    from uuid import UUID
    from nowhere import Absent
TOP = 10 * 10
class Unknown: ...
class Size(Enum):
    SMALL = 5
class Step(Enum):
    UP = auto()
@dataclass
class Node:
    children: list["Node"]
    up: "Link" = None
Link = Node
Tree = int | list["Tree"]
class Model(BaseModel):
    size: Size
class Cat(BaseModel):
    lives: int = 9
class Dog(BaseModel):
    title: str = Field("", alias="Title")
    friend: Optional[Cat] = None
class Note(TypedDict):
    day: date
    more: "NotRequired[int]"
class Pair(NamedTuple):
    left: Path
    right: int = 2
"""
# Each annotation comes with a value that it takes.
LEAVES = [
    *(("int", 1), ("str", "a"), ("float", 1.5), ("bool", True), ("None", None), ("Any", [1]), ("Unknown", {"a": 1})),
    *(("Path", "a/b"), ("date", "2020-01-02"), ("datetime", "2020-01-02T03:04:05Z"), ("time", "03:04:05Z")),
    *(("Decimal", "1.5"), ("Literal['a', 2, None]", 2), ("Size", 5), ("Model", {"size": 5}), ("Tree", [[1], 2])),
    *(("Node", {"children": [{"children": []}]}), ("Link", {"children": []}), ("dict[Size, int]", {"5": 1})),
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
        one("Annotated[{}, Field(description='Note')]", lambda value: value),
        one("{!r}", lambda value: value),
        two("Union[{}, {}]", lambda first, second: first),
        two("Union[{}, {}]", lambda first, second: second),
        two("tuple[{}, {}]", lambda first, second: [first, second]),
    )


ANNOTATIONS = st.recursive(st.sampled_from(LEAVES), wrap, max_leaves=5)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    """Gives the signature of `_tool_t(PARAMETERS)`, which returns its `p`, in a gist that uses this pydantic."""
    modules = {}
    for library in ("pydantic", "pydantic.v1"):
        name = f"gist_with_{library.replace('.', '_')}"
        module = modules[library] = sys.modules[name] = types.ModuleType(name)
        path = tmp_path_factory.mktemp("gists") / "gist.py"
        path.write_text(PRELUDE.replace("from pydantic", f"from {library}"))
        module.__file__ = str(path)
        exec(path.read_text(), vars(module))

    def load(parameters, library="pydantic", top=""):
        namespace = vars(modules[library])
        exec(f"{top}\ndef _tool_t({parameters}): return p", namespace)
        return Signature("t", namespace["_tool_t"], namespace)

    yield load
    for module in modules.values():
        del sys.modules[module.__name__]


def arrays_have_items(schema):
    if isinstance(schema, dict):
        return (schema.get("type") != "array" or "items" in schema) and all(map(arrays_have_items, schema.values()))
    return not isinstance(schema, list) or all(map(arrays_have_items, schema))


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(example=ANNOTATIONS, other=JSON)
def test_any_annotation_gives_sound_schemas_and_a_check_that_agrees(load, example, other):
    annotation, value = example
    signature = load(f"p: {annotation}")
    parsed = read_tools(Source(f"{PRELUDE}def _tool_t(p: {annotation}): pass")).tools[0].schema
    for schema in (parsed, real := signature.schema(PRELUDE)):
        Draft202012Validator.check_schema(schema)
        assert schema["type"] == "object" and arrays_have_items(schema)
        Draft202012Validator(schema).validate({"p": value})
    signature.bind({"p": value})
    try:
        signature.bind({"p": other})
    except ValueError:
        has_format = any(name in annotation for name in ("date", "time", "Decimal", "float", "Size"))
        assert has_format or not Draft202012Validator(real).is_valid({"p": other})


EITHER_PYDANTIC = pytest.mark.parametrize("library", ["pydantic", "pydantic.v1"])
FUTURE = "from __future__ import annotations"


@EITHER_PYDANTIC
@pytest.mark.parametrize(
    ("declaration", "sent", "got"),
    [
        ("int", "1", "1"),
        ("int | str", "1", "'1'"),
        ("float | int", 1, "1"),
        ("bool", "false", "False"),
        ("int = None", None, "None"),
        ("int = Field(default=TOP)", ..., "100"),
        ("list[int] = Field(default_factory=list)", ..., "[]"),
        ("Annotated[list[int], Field(default_factory=list)]", ..., "[]"),
        ("Path = Field('a')", ..., "PosixPath('a')"),
        ("int = Field(1, le=TOP, alias='other')", 100, "100"),
        ("Optional[str] = Field(None, max_length=2)", None, "None"),
        ("list[str]", '["a", "b"]', "['a', 'b']"),
        ("Optional[dict[int, Size]]", ' {"1": 5}', "{1: <Size.SMALL: 5>}"),
        ("Annotated[list[int], Field(min_length=1)]", "[1]", "[1]"),
        ("Cat", '{"lives": 1}', "Cat(lives=1)"),
        ("str", '["a"]', """'["a"]'"""),
        ("list[str] | str | None", "[]", "'[]'"),
        ("Annotated[Optional[str], Field(min_length=1)]", "null", "'null'"),
        ("Any", "[]", "'[]'"),
        ("list[Step]", ["UP", 1], "[<Step.UP: 1>, <Step.UP: 1>]"),
        ("Dog", {"Title": "a", "friend": {}}, "Dog(title='a', friend=Cat(lives=9))"),
        ("Pair", {"left": "a"}, "Pair(left=PosixPath('a'), right=2)"),
        ("Annotated[list[Note], Field(min_length=1)]", [{"day": "2020-01-02"}], "[{'day': datetime.date(2020, 1, 2)}]"),
        ("'UUID'", "0" * 32, "UUID('00000000-0000-0000-0000-000000000000')"),
        ("\"list['Size' | None]\"", [5, None], "[<Size.SMALL: 5>, None]"),
        ("'tuple[Absent.Frame[int], int]'", [{}, "1"], "({}, 1)"),
    ],
)
def test_what_a_handler_gets(load, library, declaration, sent, got):
    for top in ("", FUTURE):
        assert repr(load(f"p: {declaration}", library, top).bind({} if sent is ... else {"p": sent})()) == got


@EITHER_PYDANTIC
@pytest.mark.parametrize(
    ("declaration", "sent", "place"),
    [
        ("bool", None, "p"),
        ("str", 1, "p"),
        ("int", "one", "p"),
        ("float", "nan", "p"),
        ("list[str]", "abc", "p"),
        ("list[str]", "[1]", "p.0"),
        ("date", 86400, "p"),
        ("date", "2020-02-30", "p"),
        ("Size", "LARGE", "p"),
        ("Literal[1]", True, "p"),
        ("Node", {"children": [{"children": [], "typo": 1}]}, "p.children.0.typo"),
        ("Note", {}, "p.day"),
        ("list[Dog]", [{"friend": {"lives": "many"}}], "p.0.friend.lives"),
        ("int = Field(1, le=TOP)", 999, "p"),
        ("Annotated[Optional[int], Field(le=TOP)]", 999, "p"),
        ("list[Annotated[int, Ge(TOP)]]", [99], "p.0"),
        ("Annotated[int, Field(ge=0.5)]", 0, "p"),
        ("Annotated[str, Field(pattern='^(?!%s)' % 'a')]", "a", "p"),
        ("Annotated[list[Note], Field(min_length=1)]", [], "p"),
    ],
)
def test_refusals(load, library, declaration, sent, place):
    for top in ("", FUTURE):
        with pytest.raises(ValueError, match=f"^Bad arguments for t: `{place}`: "):
            load(f"p: {declaration}", library, top).bind({"p": sent})


def test_pydantic_picks_among_models_and_runs_validators(load):
    assert type(load("p: Cat | Dog").bind({"p": {"Title": "a"}})()).__name__ == "Dog"
    top = "from pydantic import AfterValidator, JsonValue"
    assert load("p: JsonValue", top=top).bind({"p": [{"a": 1}]})() == [{"a": 1}]
    assert load("p: Annotated[list['Cat'], AfterValidator(len)]", top=top).bind({"p": [{}]})() == 1
    assert load("p: Annotated[str, AfterValidator(str.upper)]", top=top).bind({"p": "a"})() == "A"
    with pytest.raises(RepldError, match="`p` of t cannot be checked: pydantic says"):
        load("p: Annotated[Unknown, AfterValidator(str)]", top=top)
    with pytest.raises(RepldError, match=r"`p` of t cannot be checked: .* raises ZeroDivisionError"):
        load("p: 'Annotated[int, Field(le=1 / 0)]'")


@EITHER_PYDANTIC
def test_models_are_listed_with_their_fields(load, library):
    found = load("p: Annotated[Dog, 'Whose'], q: int = Field(TOP, le=TOP)", library).schema(PRELUDE)
    assert found["required"] == ["p"] and "$ref" not in json.dumps(found) and "title" not in json.dumps(found)
    assert found["properties"]["q"] == {"type": "integer", "maximum": 100, "default": 100}
    assert found["properties"]["p"]["description"] == "Whose"
    assert list(found["properties"]["p"]["properties"]) == ["Title", "friend"]


def test_a_default_that_may_be_a_credential_is_not_listed(load):
    top = "KEY = 'hunter' + str(2)\nclass Login(BaseModel):\n    keys: list[str] = [KEY]\n    user: str = 'guest'"
    listed = json.dumps(load("p: Login, a: str = KEY, b: str = Field(KEY)", top=top).schema(top))
    assert "hunter" not in listed and "guest" in listed


def test_a_decorator_that_hides_the_signature_is_seen_through():
    def _tool_t(p: int):
        return p

    def wrapper(*args, **kwargs):
        return [_tool_t(*args, **kwargs)]

    assert Signature("t", wrapper, {}).bind({"p": "1"})() == [1]
