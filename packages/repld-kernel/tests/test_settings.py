import pytest

from repld_kernel.client.env_secrets import secrets_among
from repld_kernel.errors import RepldError
from repld_kernel.settings import Settings, read_settings


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (None, Settings(reload=True, autosave=True, env_file="")),
        ("[project\n", Settings()),
        ('[project]\ndependencies = ["repld"]', Settings()),
        ('\ufeff[tool.repld]\r\nenv-file = "é.env"\r\nreload = false\r\n', Settings(reload=False, env_file="é.env")),
        ("[tool]\nrepld.autosave = false", Settings(autosave=False)),
    ],
)
def test_settings_are_read(tmp_path, text, expected):
    if text is not None:
        (tmp_path / "pyproject.toml").write_bytes(text.encode())
    assert read_settings(str(tmp_path)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[tool.repld]\nreload = "no"', "reload .* true or false, not 'no'"),
        ("[tool.repld]\nenv-file = true", "env-file .* a path"),
        ("[tool.repld]\nenv_file = '.env'", "no setting 'env_file'. It has reload, autosave, env-file"),
        ("[tool]\nrepld = 1", "has to be a table"),
        ("[tool.repld]\nreload = no", "not valid TOML.*line 2"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, message):
    (tmp_path / "pyproject.toml").write_text(text)
    with pytest.raises(RepldError, match=message):
        read_settings(str(tmp_path))


KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7"


@pytest.mark.parametrize(
    ("variables", "secrets"),
    [
        ({"DEBUG": "true", "MAX_TOKENS": "4096", "SITE": "https://example.org/a"}, []),
        ({"SMTP_PASSWORD": "swordfish", "CACHE": "redis://:p%40ss9@host"}, ["p%40ss9", "p@ss9", "swordfish"]),
        ({"DB_PASSWORD": "postgres", "SECRET_KEY": "changeme"}, []),
        ({"DB_USER": "shop", "DB_PASSWORD": "shop"}, []),
        ({"PRIVATE_KEY": __file__}, []),
        ({"ACCOUNT": f'{{"pem": "-----BEGIN PRIVATE KEY-----\\n{KEY_LINE}\\n-----END PRIVATE KEY-----"}}'}, [KEY_LINE]),
    ],
)
def test_which_values_of_an_env_file_are_secrets(tmp_path, monkeypatch, variables, secrets):
    monkeypatch.setattr("os.environ", {})
    assert secrets_among(variables, str(tmp_path)) == secrets
