import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from repld_cli.installing import jsonc

WORDS = st.sampled_from(["a", "b", "é", "//", "/*", ",}", '"', "\\", ""])
VALUES = st.recursive(
    WORDS | st.sampled_from([1, -2.5, None, True]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)
GAPS = st.sampled_from(["", " ", "\n  ", "\r\n\t", " // NOTE, }\n", '/* NOTE " ] */'])


def written(draw, value):
    """As a person might write it."""
    if not isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    is_object = isinstance(value, dict)
    members = [
        draw(GAPS) + (f"{json.dumps(key)}:" if is_object else "") + written(draw, each) + draw(GAPS)
        for key, each in (value.items() if is_object else enumerate(value))
    ]
    inside = ",".join(members) + (draw(st.sampled_from(["", ","])) if members else "") + draw(GAPS)
    return f"{{{inside}}}" if is_object else f"[{inside}]"


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.data(), st.dictionaries(WORDS, st.sampled_from([1, "x"]), max_size=3), VALUES, WORDS, VALUES)
def test_an_edit_changes_one_value_and_keeps_every_comment(data, servers, rest, name, value):
    text = written(data.draw, {"servers": servers, "rest": rest})
    added = jsonc.put(text, ["servers", name], value)
    assert jsonc.loads(added) == {"servers": servers | {name: value}, "rest": rest}
    removed = jsonc.delete(added, ["servers", name])
    assert jsonc.loads(removed) == {"servers": {key: servers[key] for key in servers if key != name}, "rest": rest}
    assert text.count("NOTE") == added.count("NOTE") == removed.count("NOTE")


def test_missing_objects_and_arrays_are_made():
    assert jsonc.loads(jsonc.put("{}", ["hooks", "Stop", 0], 1)) == {"hooks": {"Stop": [1]}}


@pytest.mark.parametrize("text", ["{", '{"a": 1, "a": 2}', '{"a": 1} x', "{/* }", "{'a': 1}"])
def test_what_is_not_json_is_refused(text):
    with pytest.raises(ValueError):
        jsonc.loads(text)
