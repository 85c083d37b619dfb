import html
import json
import mmap
import pickle
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from repld_kernel import known_secrets
from repld_kernel.known_secrets import MASK
from repld_kernel.output.spill import Budget, Spill

SECRET = "pä'ss \"w<o>rd\\/9"


@pytest.fixture(autouse=True, scope="module")
def register():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(known_secrets, "_register", None)
        for secret in (SECRET, "abab1", "no"):
            known_secrets.remember(secret)
        yield


@pytest.mark.parametrize(
    "spell", [str, repr, json.dumps, html.escape, quote, quote_plus, lambda text: repr(text.encode())]
)
def test_a_secret_is_masked_however_it_is_spelled(spell):
    assert known_secrets.mask(spell(SECRET)).removeprefix("b").strip("'\"") == MASK


def test_a_secret_that_was_cut_short_is_masked():
    text = f"{SECRET[:9]}... {SECRET[:7]}… {SECRET[:7]}! {SECRET[:3]}..."
    assert known_secrets.mask(text) == f"{MASK}... {MASK}… {SECRET[:7]}! {SECRET[:3]}..."


def test_a_secret_is_found_in_a_pickle_and_a_short_one_is_not_looked_for():
    assert known_secrets.found_in(pickle.dumps({"header": f"Bearer {SECRET}"})) == {SECRET}
    assert not known_secrets.found_in(pickle.dumps("no secret"))


def test_a_buffer_takes_the_first_letters_of_a_secret_and_no_more():
    buffer = mmap.mmap(-1, 100)
    for data in (b"a row of data", b"b", b"a"):
        assert not known_secrets.begins_in(buffer, data) and not known_secrets.spoils(buffer, data)
        buffer.write(data)
    assert known_secrets.spoils(buffer, b"b") and known_secrets.spoils(buffer, b"b1 and more")
    assert known_secrets.begins_in(buffer, b"b2") and not known_secrets.spoils(buffer, b"b2")


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([SECRET, "abab1", "ab", "p", "\n"]), max_size=8), st.integers(1, 12))
def test_output_is_masked_alike_however_it_is_cut_into_writes(tmp_path_factory, words, size):
    text, path = "".join(["start", *words]), tmp_path_factory.mktemp("spill") / "1.out"
    spill, data = Spill("t", str(path), Budget()), text.encode()
    for start in range(0, len(data), size):
        spill.append(data[start : start + size])
    spill.close()
    assert path.read_text() == text.replace(SECRET, MASK).replace("abab1", MASK)
