import os

import pytest

from repld_kernel.adapters.completion.matching import complete


class Account:
    __slots__ = ("owner",)

    @property
    def balance(self):
        raise AssertionError("completion ran a property")

    def close(self):
        raise AssertionError("completion made a call")


ACCOUNT = Account()
ACCOUNT.owner = "Ada"
NAMES = {"os": os, "account": ACCOUNT, "prices": {"café": 1, "cake": 2, 3: 4}, "élan": 1, "_hidden": 1, 5: 6}


@pytest.mark.parametrize(
    ("line", "prefix", "matches"),
    [
        ("x = acc", "acc", ["account"]),
        ("él", "él", ["élan"]),
        ("whi", "whi", ["while"]),
        ("_h", "_h", ["_hidden"]),
        ("print(os.path.isdi", "isdi", ["isdir"]),
        ("account.", "", ["balance", "close", "owner"]),
        ("account.owner.upp", "upp", ["upper"]),
        ("prices['ca", "ca", ["café", "cake"]),
        ("import colors", "colors", ["colorsys"]),
        ("from os import getcwd, getpi", "getpi", ["getpid"]),
        ("account.balance.", "", []),
        ("account.close().os", "", []),
        ("missing.", "", []),
        ("1.", "", []),
    ],
)
def test_completions(line, prefix, matches):
    assert complete(line, NAMES) == {"prefix": prefix, "matches": matches}
