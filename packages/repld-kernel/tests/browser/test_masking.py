import json
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from repld_kernel.browser.masking import mask, mask_text
from repld_kernel.browser.page_values import from_json, marked

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)
SECRET_NAMES = ["password", "newPassword", "access_token", "X-CSRF-Token", "csrfmiddlewaretoken", "apiKey", "PHPSESSID"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("https://a.test/cb?state=1&access_token=abc&x=2", "https://a.test/cb?state=1&access_token=***&x=2"),
        ("https://a.test/cb?code=0123456789abcdefg", "https://a.test/cb?code=***"),
        ("https://ada:pw@a.test:8/", "https://ada:***@a.test:8/"),
        ("user%5Bpassword%5D=a+b&go=1", "user%5Bpassword%5D=***&go=1"),
        ('{"token": "a \\" b", "n": 1}', '{"token": "***", "n": 1}'),
        ('"{\\"secret\\":\\"abc\\"}"', '"{\\"secret\\":\\"***\\"}"'),
        ("Cookie: a=1; b=2\nHost: x", "Cookie: ***\nHost: x"),
        ("Authorization: Basic YTpi", "Authorization: ***"),
        ("sent Bearer abcdefgh123 on", "sent Bearer *** on"),
        ("got eyJhbGciOiJub25l.eyJhIjoxfQ.c2ln.", "got ***."),
        ('<meta name="csrf-token" content="abc">', '<meta name="csrf-token" content="***">'),
        ('form-data; name="password"\r\n\r\nabc\r\n--', 'form-data; name="password"\r\n\r\n***\r\n--'),
    ],
)
def test_secrets_in_text_are_masked(text, shown):
    assert mask_text(text) == shown


def test_what_is_no_secret_stays():
    data = {
        "author": "Ada",
        "secretary": "Bo",
        "total_tokens": 12,
        "token_type": "Bearer",
        "has_password": True,
        "session": {"user": "ada"},
        "url": "https://a.test/?code=GB&key=name",
        "access-control-allow-credentials": "true",
    }
    assert mask(data) == data


def test_data_keeps_its_shape_and_what_is_needed_to_imitate_a_request():
    assert mask({"cookie": "a=1; b=2; bare==", "Authorization": "Basic x", "otp": 123456}) == {
        "cookie": "a=***; b=***; ***",
        "Authorization": "Basic ***",
        "otp": "***",
    }
    assert mask({"tokens": {"read": ["x"]}}) == {"tokens": {"read": ["***"]}}
    assert mask([{"name": "password", "value": "x"}, ["token", "x"]]) == [
        {"name": "password", "value": "***"},
        ["token", "***"],
    ]


@seeded
@given(st.sampled_from(SECRET_NAMES), st.text(), st.text())
def test_a_secret_field_is_never_shown_and_never_changed(name, before, after):
    data = {"rows": [{name: f"{before}SECRET{after}"}]}
    value = from_json(json.dumps(data))
    for shown in (value, value["rows"], value["rows"][0], from_json(json.dumps(json.dumps(data)))):
        assert "SECRET" not in repr(shown)
    assert value == data
    assert type(pickle.loads(pickle.dumps(value))["rows"][0]) is dict


@seeded
@given(st.lists(st.sampled_from(["<", "/", " ", "\r", "\x1b[0m", "page-content", "PAGE-CONTENT", ">"])))
def test_no_text_can_end_its_mark(pieces):
    assert marked("".join(pieces)).lower().replace(" ", "").count("</page-content") == 1
