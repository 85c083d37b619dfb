import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from repld_kernel import limits
from repld_kernel.output.marks import Tag
from repld_kernel.output.spill import Budget, Spill
from repld_kernel.records.parts import TaskOutput


def output_of(spill, error=None):
    spill.close()
    return TaskOutput(
        {
            "spill_path": spill.path if spill.size else None,
            "size": spill.size,
            "marks": spill.marks(),
            "unwritten": spill.unwritten().decode(errors="surrogateescape"),
            "error": error,
        }
    )


@settings(derandomize=True, max_examples=150, deadline=None)
@given(printed=st.integers(0, 400), value=st.integers(1, 400), late=st.integers(0, 20), disk_works=st.booleans())
def test_a_value_is_whole_or_names_its_gap_wherever_output_is_cut(tmp_path_factory, printed, value, late, disk_works):
    folder = tmp_path_factory.mktemp("parts") if disk_works else "/nonexistent"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "SPILL_HEAD_BYTES", 100)
        patch.setattr(limits, "SPILL_TAIL_BYTES", 100)
        spill = Spill("t", f"{folder}/t.out", Budget())
        spill.append(b"\xff" * printed)
        spill.append_line([b"_1 = " + b"7" * value + b"\n"], Tag("value", "_1 = "))
        spill.append(b"#" * late)
        [found] = [part for part in output_of(spill).parts() if part.kind == "value"]
    assert "#" not in found.text and "xff" not in found.text
    if value + late + 6 <= 100 or not spill.dropped:
        assert (found.label, found.text) == ("_1 = ", "7" * value + "\n")
    else:
        assert found.text == "7" * value + "\n" or "bytes dropped" in found.text


def test_a_budget_cuts_the_long_parts_and_keeps_the_short(tmp_path):
    spill = Spill("t", str(tmp_path / "t.out"), Budget())
    spill.append(b"first\n" + b"line\n" * 100_000 + b"last\n")
    spill.append_line([b"[picture]\n"], Tag("display", forms={"image/png": "a.png"}))
    spill.append_line([b"KeyError: 1\n"], Tag("error"))
    printed, picture, error = output_of(spill, "KeyError: 1").parts(1000)
    assert printed.truncated and printed.text.startswith("first\n") and printed.text.endswith("last\n")
    assert len(printed.text) <= 1000
    assert (picture.picture, error.text, error.truncated) == ("a.png", "KeyError: 1\n", False)
