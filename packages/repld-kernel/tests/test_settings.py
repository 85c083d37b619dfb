import pytest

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
