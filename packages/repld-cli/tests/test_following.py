from hypothesis import given, settings
from hypothesis import strategies as st

from repld_cli.following import CleanLines, SpillReader
from repld_kernel.records.preview import clean

PIECES = st.sampled_from(
    [b"a", b"\n", b"\r", b"\r\n", "é😀".encode(), b"\xff", b"\x1b[31m", b"\x1b]0;title\x07", b"\0"]
)


def test_reader_follows_a_file_that_appears_grows_and_rotates(tmp_path):
    path = tmp_path / "out"
    reader = SpillReader(str(path))
    assert reader.read() == b""
    path.write_bytes(b"one\ntwo\n")
    assert (reader.read(4), reader.read(), reader.read()) == (b"one\n", b"two\n", b"")
    path.rename(tmp_path / "out.1")
    path.write_bytes(b"a longer second file\n")
    assert reader.read() == b"a longer second file\n"


def test_skip_resumes_at_the_start_of_a_line(tmp_path):
    path = tmp_path / "out"
    for content, keep, kept in (
        (b"one\ntwo\nsix\n", 6, b"six\n"),
        (b"one\ntwo\nsix\n", 8, b"two\nsix\n"),
        (b"one\ntwo\nsix\n", 99, b"one\ntwo\nsix\n"),
        (b"one long line\n", 5, b"line\n"),
    ):
        path.write_bytes(content)
        reader = SpillReader(str(path))
        assert (reader.skip(keep), reader.read()) == (len(content) - len(kept), kept)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(PIECES).map(b"".join), st.integers(1, 7))
def test_lines_are_the_same_wherever_reads_end(data, step):
    data += b"\n"
    lines, shown = CleanLines(), ""
    for start in range(0, len(data), step):
        shown += lines.feed(data[start : start + step])
        assert lines.partial.isprintable() and "x1b" not in lines.partial
    assert shown == clean(data.decode(errors="backslashreplace"))


def test_an_open_line_shows_its_last_state_and_is_bounded():
    lines = CleanLines()
    assert (lines.feed(b"10%\r20%\r"), lines.partial, lines.finish(), lines.finish()) == ("", "20%", "20%\n", "")
    assert lines.feed(b"x" * 100_000) == "x" * 100_000 + "\n"
