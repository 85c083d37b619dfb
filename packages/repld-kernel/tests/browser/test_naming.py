import pytest

from repld_kernel.browser import globs
from repld_kernel.browser.acting.selectors import Selector, parse
from repld_kernel.browser.errors import BrowserError
from repld_kernel.browser.gestures import keys


@pytest.mark.parametrize(
    ("glob", "url", "fits"),
    [
        ("*myapp.com*", "https://www.MyApp.com/a", True),
        ("*myapp.com*", "https://search.test/?q=myapp.com", False),
        ("*/orders", "https://a.test/orders?page=2#top", True),
        ("*/#/orders*", "https://a.test/#/orders/1", True),
        ("*/a?b=1", "https://a.test/aXb=1", False),
        ("*[::1]*", "http://[::1]:8000/", True),
    ],
)
def test_a_glob_has_one_wildcard_and_looks_at_a_query_only_if_it_names_one(glob, url, fits):
    assert globs.matches(glob, url) is fits


@pytest.mark.parametrize(
    ("text", "selector"),
    [
        ("[e12]", Selector("ref", "e12")),
        ("input[name=text]", Selector("css", "input[name=text]")),
        ("text=  a = b ", Selector("text", "a = b", 2)),
        ("label='It\\'s'", Selector("label", "It's", 0)),
        ('role=button[name="a ] \\"b\\""]', Selector("role", 'a ] "b"', 1, "button")),
        ("role=img[name*=Logo]", Selector("role", "Logo", 3, "image")),
    ],
)
def test_selectors_are_read(text, selector):
    assert parse(text) == selector


@pytest.mark.parametrize("text", ["", None, "text=", "role=", "role=button[level=1]"])
def test_a_malformed_selector_is_refused(text):
    with pytest.raises(BrowserError):
        parse(text)


def test_a_chord_goes_down_in_order_and_comes_up_in_reverse():
    events = [(each["type"], each["key"], each["modifiers"], each.get("text")) for each in keys.chord("ctrl++")]
    assert events == [
        ("rawKeyDown", "Control", 2, None),
        ("rawKeyDown", "+", 2, None),
        ("keyUp", "+", 2, None),
        ("keyUp", "Control", 0, None),
    ]
    assert keys.chord("Shift+a")[1]["text"] == "A"


@pytest.mark.parametrize(
    ("chord", "key", "code", "modifiers"),
    [("?", "?", "Slash", 8), ("A", "A", "KeyA", 8), ("Shift+2", "@", "Digit2", 8), ("Control+A", "a", "KeyA", 2)],
)
def test_a_shifted_key_is_sent_as_a_keyboard_sends_it(chord, key, code, modifiers):
    down = [each for each in keys.chord(chord) if each["type"] != "keyUp"][-1]
    assert (down["key"], down["code"], down["modifiers"]) == (key, code, modifiers)
