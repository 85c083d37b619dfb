import pytest

from repld_kernel.browser.cdp.discovery import Endpoint, candidates
from repld_kernel.browser.errors import BrowserError


def announce(profile, text):
    profile.mkdir(parents=True)
    (profile / "DevToolsActivePort").write_text(text)


def test_our_own_profile_comes_first_then_the_usual_ones_then_the_default_port(tmp_path):
    announce(tmp_path / "Library/Application Support/Google/Chrome", "3\n/devtools/browser/c")
    announce(tmp_path / ".config/chromium", "2\r\n/devtools/browser/b\r\n")
    announce(tmp_path / "data/repld/chrome", "1\n/devtools/browser/a")
    found = candidates({"HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path / "data")})
    assert [each.port for each in found] == [1, 2, 3, 9222]
    assert found[1] == Endpoint(2, "/devtools/browser/b")


@pytest.mark.parametrize("text", ["", "4", "port\n/path", "0\n/path", "4\n@elsewhere/path", "4\n/é"])
def test_a_damaged_announcement_is_passed_over(tmp_path, text):
    announce(tmp_path / ".config/google-chrome", text)
    assert candidates({"HOME": str(tmp_path)}) == [Endpoint(9222)]


def test_the_setting_is_the_only_candidate(tmp_path):
    announce(tmp_path / ".local/share/repld/chrome", "1\n/devtools/browser/a")
    assert candidates({"HOME": str(tmp_path), "REPLD_CHROME_PORT": " 5 "}) == [Endpoint(5)]
    with pytest.raises(BrowserError, match="REPLD_CHROME_PORT must be a number"):
        candidates({"REPLD_CHROME_PORT": "localhost:5"})
