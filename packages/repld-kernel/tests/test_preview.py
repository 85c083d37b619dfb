import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from repld_kernel.records.preview import clean, preview

seeded = settings(derandomize=True, deadline=None, database=None)
fragments = st.sampled_from(["\x1b", "[", "31m", "]0;", "\x07", "\r", "\n", "\x9b", "\ud800", "\0", "é", "a", "\t"])


@pytest.fixture(scope="module")
def spill(tmp_path_factory):
    return tmp_path_factory.mktemp("preview") / "spill"


@seeded
@given(st.lists(fragments | st.text(max_size=3)).map("".join))
def test_cleaned_text_has_no_controls_and_stays_as_it_is(text):
    cleaned = clean(text)
    assert not [each for each in cleaned if unicodedata.category(each) in ("Cc", "Cs") and each not in "\n\t"]
    assert clean(cleaned) == cleaned


@seeded
@given(st.binary(min_size=1, max_size=50), st.sampled_from([1, 30, 300, 10_000]), st.integers(600, 8000))
def test_a_preview_fits_its_budget_and_keeps_the_error(spill, piece, repeats, budget):
    spill.write_bytes(piece * repeats)
    text, truncated = preview(str(spill), error="KeyError: 'k'", budget=budget)
    assert len(text) <= budget
    if truncated:
        assert str(spill) in text and text.endswith("KeyError: 'k'")
    else:
        assert text == clean((piece * repeats).decode(errors="backslashreplace"))


@pytest.mark.parametrize("offset", range(4))
def test_a_character_at_a_windows_edge_is_not_mangled(spill, offset):
    # Colour codes vanish, so the little text at each window's edge is all that shows.
    padding = "\x1b[0m" * 32_760
    spill.write_text("a" * offset + padding + "😀" * 1000 + padding + "z" * offset)
    head, marker, tail = preview(str(spill)).text.split("\n")
    assert set(head + tail) <= set("az😀") and "cut" in marker
