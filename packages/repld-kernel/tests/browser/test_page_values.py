import json
import pickle

from hypothesis import given, settings
from hypothesis import strategies as st

from repld_kernel.browser.page_values import from_json, marked

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)
SECRET_NAMES = ["password", "newPassword", "access_token", "X-CSRF-Token", "csrfmiddlewaretoken", "apiKey", "PHPSESSID"]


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
