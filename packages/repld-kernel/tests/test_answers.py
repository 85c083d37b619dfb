import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from repld_kernel.answers import parse_answer
from repld_kernel.errors import RepldError

seeded = settings(derandomize=True, deadline=None, database=None)
WORDS = st.text("aAbß 12yn", max_size=3) | st.sampled_from(["yes", "No"]) | st.text(max_size=4)
OPTIONS = st.lists(WORDS, min_size=1, max_size=6)


@pytest.mark.parametrize(
    ("kind", "options", "text", "value"),
    [
        *(("confirm", [], text, True) for text in ("y", "Y", " YES ", "1")),
        *(("confirm", [], text, False) for text in ("n", "No", "2")),
        ("choose", ["dev", "Prod"], "PROD", "Prod"),
        ("choose", ["dev", "Prod"], "2", "Prod"),
        ("choose", ["2", "1"], "2", "2"),
        ("choose", ["No", "Yes", "Later"], "y", "Yes"),
        ("ask", [], " y ", " y "),
    ],
)
def test_what_an_answer_means(kind, options, text, value):
    assert parse_answer(kind, options, text) == value


def test_only_ask_takes_an_empty_answer_for_its_default():
    assert (parse_answer("ask", [], "", "guest"), parse_answer("ask", [], "")) == ("guest", "")
    with pytest.raises(RepldError, match="yes or no"):
        parse_answer("confirm", [], "", True)


def test_an_answer_that_fits_two_options_is_refused():
    with pytest.raises(RepldError, match=r"1\) ab, 2\) AB"):
        parse_answer("choose", ["ab", "AB"], "Ab")


@seeded
@given(OPTIONS)
def test_every_option_can_be_chosen_by_name_and_by_a_number_that_names_no_other(options):
    for number, option in enumerate(options, 1):
        assert parse_answer("choose", options, option) == option
        if all(each.strip() != str(number) for each in options):
            assert parse_answer("choose", options, str(number)) == option


@seeded
@given(OPTIONS, WORDS)
def test_any_text_gives_an_option_or_a_refusal_that_is_safe_to_show(options, text):
    try:
        assert parse_answer("choose", options, text) in options
    except RepldError as refusal:
        assert "\x1b" not in str(refusal) and f"{len(options)}) " in str(refusal)


@seeded
@given(WORDS)
def test_nothing_but_a_yes_confirms(text):
    try:
        confirmed = parse_answer("confirm", [], text)
    except RepldError:
        confirmed = False
    assert confirmed is (text.strip().casefold() in ("y", "yes", "1"))
