import warnings
from textwrap import dedent

import pytest

from repld_gist import dependencies, describe
from repld_gist.source import Source

TEXT = '"""Café menus.\n\nMore."""\nnote = "é"; __repld_deps__ = 5\n'


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode(),
        f"# coding: latin-1\n{TEXT}".encode("latin-1"),
    ],
)
def test_a_file_reads_as_it_does_in_python(tmp_path, content):
    (tmp_path / "menu.py").write_bytes(content)
    assert describe.summarise(tmp_path / "menu.py") == ("Café menus.", "import menu", None)
    assert dependencies.declared(Source(content), "menu.py").problems[0].column == 30


@pytest.mark.parametrize("content", [b"def (", b"x = '\xff'", b"\0", b"# coding: none", b"-" * 100_000 + b"1"])
def test_a_file_that_does_not_parse(tmp_path, content):
    (tmp_path / "bad.py").write_bytes(content)
    assert describe.summarise(tmp_path / "bad.py").problem.startswith("does not parse: line ")


def test_parsing_warns_of_nothing():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert describe.description(Source(r'"""Match \d."""')) == r"Match \d."


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("def a(): pass\nclass B: pass\ndef _c(): pass", "from g import a, B"),
        ("class A:\n @classmethod\n async def connect(cls): pass", "from g import A; await A.connect()"),
        ("class A:\n @classmethod\n def connect(cls, key): pass", "from g import A; A.connect(...)"),
        ("def a(): pass\n__repld_usage__: str = 'g.a()'", "import g; g.a()"),
        ("class A: pass\napp = 1\n__repld_usage__ = 'app = await A.open()'", "from g import A; app = await A.open()"),
        ("def g(): pass\nb = 1\n__repld_usage__ = 'g(\"b\", b=2).b  # b'", 'from g import g; g("b", b=2).b  # b'),
        ("B = 1\n__repld_usage__ = 'import os\\ng.a(B)'", "import g\nfrom g import B\nimport os\ng.a(B)"),
        ("def a(): pass\n__repld_usage__ = 'from g import a; a()'", "from g import a; a()"),
        ("if __name__ == '__main__':\n def main(): pass", "import g"),
    ],
)
def test_the_import_hint(text, hint):
    assert describe.usage(Source(text), "g") == hint


def test_the_outline_has_signatures_and_docstrings_but_no_bodies_or_secrets():
    text = '''
        """Shop."""
        TOKEN = "secret"
        client = Client(("ann", "secret"))
        Size = Literal["s"] | None
        class Shop:
            """A client."""
            limit: int = 5
            key = "hush"
            def __init__(self, key="hush", *, url="a", other=f("hush")): pass
            async def orders(self, *, since: str = "") -> list:
                """-> [{id}]"""
                return hidden()
            def _hidden(self): pass
        def _tool_buy(item): return hidden()
    '''
    outline = describe.outline(Source(dedent(text)), lambda value, name: value == "hush")
    assert [line.strip() for line in outline.splitlines() if line] == [
        *('"""Shop."""', "TOKEN = ...", "client = ...", "Size = Literal['s'] | None", "class Shop:", '"""A client."""'),
        *("limit: int = 5", "key = ...", "def __init__(self, key=..., *, url='a', other=...):", "..."),
        *("async def orders(self, *, since: str='') -> list:", '"""-> [{id}]"""', "def _tool_buy(item):", "..."),
    ]


def test_the_three_forms_of_dependency():
    found = dependencies.declared(Source('__repld_deps__ = ("httpx >= 0.27", ".", "path:./vendor")'), "/p/gists/g.py")
    assert ([str(each) for each in found.requirements], *found[1:]) == (["httpx>=0.27"], "/p", ["/p/vendor"], [])


@pytest.mark.parametrize(
    "entry", ["'-e .'", "' --index-url=x'", "'a --pre'", "'a\\n-e .'", "'a.whl'", "'../a'", "'path:'", "''", "name"]
)
def test_a_refused_dependency_spoils_no_other(entry):
    found = dependencies.declared(Source(f"__repld_deps__ = ['fine',\n  {entry}]"), "/p/gists/g.py")
    assert [each.name for each in found.requirements] == ["fine"]
    assert [problem[:2] for problem in found.problems] == [(2, 3)]
