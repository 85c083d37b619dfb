import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from repld_kernel.errors import RepldError
from repld_kernel.protocol import wire
from repld_kernel.protocol.requests import GetTask

seeded = settings(derandomize=True, deadline=None, database=None)
any_text = st.text('a"\\\n\r\0é😀\u2028\ud800', max_size=8)


def feed_in_pieces(lines, stream, size):
    return [line for start in range(0, len(stream), size) for line in lines.feed(stream[start : start + size])]


@seeded
@given(
    st.lists(st.dictionaries(any_text, any_text | st.integers() | st.none(), max_size=3), max_size=5),
    st.integers(1, 40),
)
def test_messages_survive_any_split(messages, size):
    stream = b"".join(map(wire.encode, messages))
    assert list(map(wire.decode, feed_in_pieces(wire.Lines(), stream, size))) == messages


@seeded
@given(st.lists(st.integers(1, 30)), st.integers(1, 40))
def test_an_overlong_line_is_reported_once_and_spoils_no_other(lengths, size):
    stream = b"".join(b"x" * length + b"\n" for length in lengths)
    expected = [b"x" * length if length <= 10 else None for length in lengths]
    assert feed_in_pieces(wire.Lines(limit=10), stream, size) == expected


@seeded
@given(st.binary() | st.sampled_from([b"{}", b"[]", b"1", b'{"a": 1}']))
def test_any_bytes_give_an_object_or_a_clear_error(line):
    try:
        assert isinstance(wire.decode(line), dict)
    except RepldError as error:
        assert "JSON" in str(error)


def test_a_request_checks_its_arguments_against_its_declaration():
    assert GetTask(task_id="t1").deadline == 0
    assert wire.decode(GetTask(task_id="t1", deadline=2).encode(7)) == {
        "id": 7,
        "op": "GetTask",
        "args": {"task_id": "t1", "deadline": 2},
    }
    for arguments in ({}, {"task_id": 1}, {"task_id": "t1", "encode": "x"}):
        with pytest.raises(RepldError):
            GetTask(**arguments)
