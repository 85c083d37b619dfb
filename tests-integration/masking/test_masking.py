import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from masking.corpus import examples
from repld_kernel.masking import holds_secret, is_secret_name, mask, mask_text


@pytest.mark.parametrize("seed", range(3))
def test_secrets_go_and_everything_else_stays(seed):
    wrong = []
    for example in examples("tuning", seed):
        shown = mask(example.value, example.label)
        is_right = not example.leaks(shown) if example.secrets else shown == example.value
        if not is_right or mask(shown, example.label) != shown:
            wrong.append((example.line, shown))
    assert wrong == []


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("https://a.test/cb?state=1&access_token=abc&x=2", "https://a.test/cb?state=1&access_token=***&x=2"),
        ("/in?next=%2Fcb%3Faccess_token%3Da%2Bb%26x%3D1&y=2", "/in?next=%2Fcb%3Faccess_token%3D***%26x%3D1&y=2"),
        ("https://ada:pw@a.test:8/", "https://ada:***@a.test:8/"),
        ('{"password": "a \\" b", "n": 1}', '{"password": "***", "n": 1}'),
        ("Your API key is 9f8e7d6c5b4a. Keep it.", "Your API key is ***. Keep it."),
        ('form-data; name="password"\r\n\r\nabc\r\n--', 'form-data; name="password"\r\n\r\n***\r\n--'),
    ],
)
def test_what_surrounds_a_secret_is_kept(text, shown):
    assert mask_text(text) == shown


def test_data_keeps_its_shape_and_what_is_needed_to_imitate_a_request():
    assert mask({"cookie": "a=1; b=2; bare==", "Authorization": "Basic x", "otp": 123456, "total_tokens": 123456}) == {
        "cookie": "a=***; b=***; ***",
        "Authorization": "Basic ***",
        "otp": "***",
        "total_tokens": 123456,
    }
    assert mask({"passwords": {"ada": [b"tiger"]}}) == {"passwords": {"ada": [b"***"]}}
    assert mask([{"name": "password", "value": "tiger"}, ("api_key", "abc")]) == [
        {"name": "password", "value": "***"},
        ("api_key", "***"),
    ]


def test_a_neighbour_can_be_the_label_and_a_key_the_secret():
    assert mask({"auth": ("ada", "tiger")}) == {"auth": ("ada", "***")}
    assert mask(["tool", "--password", "tiger", "--name", "ada"]) == ["tool", "--password", "***", "--name", "ada"]
    assert mask({"kty": "oct", "k": "c2hvcnQ"}) == {"kty": "oct", "k": "***"}
    assert mask({"Name": "DB_PASSWORD", "Value": "tiger"})["Value"] == "***"
    assert mask({"ghp_" + "a1" * 18: "ada", "ghp_" + "b2" * 18: "kim"}) == {"***": "ada", "*** 2": "kim"}


def test_a_key_from_the_environment_needs_no_label(monkeypatch):
    key, commit = "9f8e7d6c5b4a3f2e" * 2, "1a2b3c4d5e6f7a8b" * 2
    monkeypatch.setenv("WEATHER_KEY", key)
    monkeypatch.setenv("GIT_COMMIT", commit)
    assert mask([key, commit, f"https://a.test/v3/{key}/now"], "x") == ["***", commit, "https://a.test/v3/***/now"]


def test_the_questions_agree_with_the_masking():
    assert [is_secret_name(name) for name in ("apiKey", "DB_PASSWORD", "key", "token_type")] == [1, 1, 0, 0]
    assert holds_secret("postgres://a:b@c/d") and not holds_secret("postgres://c/d")
    assert holds_secret({"db": {"password": "tiger"}}) and holds_secret("tiger", "password")
    assert not holds_secret(["the", "cat", float("nan")], "tokens") and not holds_secret(object(), "password")


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(st.lists(st.sampled_from([*"%=:&?\"'\\ \n<>[é\ud800İ", "%3D", "%25", "token", "password", "a1b2c3d4"])))
def test_any_text_can_be_masked_and_a_password_after_it_goes(pieces):
    assert "tiger" not in mask_text("".join(pieces) + " ' \" ] \n\n. password=tiger")
