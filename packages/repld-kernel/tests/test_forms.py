from unittest.mock import MagicMock

import pytest

from repld_kernel.forms.choice import Picture, forms_of
from repld_kernel.forms.markup import text_of

PNG = b"\x89PNG data"


def value(text=None, **forms):
    def method(form):
        return form if callable(form) else lambda self, **options: form

    members = {f"_repr_{name}_": method(form) for name, form in forms.items()}
    return type("Value", (), members | ({"__repr__": lambda self: text} if text else {}))()


@pytest.fixture
def forms():
    def attempt(name, call):
        try:
            return call()
        except Exception:
            forms.failed.append(name)

    def forms(shown):
        return forms_of(shown, lambda: repr(shown), attempt)

    forms.failed = []
    return forms


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (value(markdown="# Title", html="<h1>Other</h1>"), "# Title"),
        (value("Value(1)", html="<b>one</b>", latex="$1$"), "Value(1)"),
        (value("Value(" + "field=1, " * 300 + ")", html="<b>one</b>"), "one"),
        (value(html=("<b>paired</b>", {"isolated": True})), "paired"),
        (value(latex="$x^2$", html=None), "$x^2$"),
        (value(json={"é": [1, float("nan")]}), '{"é": [1, null]}'),
        (value(mimebundle=({"text/plain": "its own", "text/html": "<i>x</i>"}, {})), "its own"),
        (value(mimebundle={"text/markdown": "café".encode()}, markdown="loses"), "café"),
        (value(mimebundle={"image/png": PNG}, markdown="loses"), Picture(PNG, "png")),
        (value(png="iVBORyBkYXRh"), Picture(PNG, "png")),
        (value(html="<script>draw()</script>"), "[Value: text/html with no text. A notebook export keeps it.]"),
        (
            value(svg="<svg><title>g</title><text>a</text><text>b</text></svg>"),
            "[SVG drawing. Install vl-convert-python to see it as a picture.]\na\nb",
        ),
    ],
)
def test_an_agent_gets_the_most_useful_form(forms, shown, expected):
    assert (forms(shown).shown, forms.failed) == (expected, [])


def test_a_form_that_fails_spoils_no_other(forms):
    shown = value(html=lambda self: 1 / 0, markdown=3, png=b"junk", latex="$x$")
    assert forms(shown) == ("$x$", {"text/latex": "$x$"})
    assert forms.failed == ["_repr_html_", "_repr_markdown_", "Reading the picture"]


def test_mocks_and_classes_are_not_taken_at_their_word(forms):
    for shown in (MagicMock(), type(value(html="<b>x</b>"))):
        assert forms(shown) == (repr(shown), {})
    assert forms.failed == []


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<style>p {}</style><h2>A &amp;\n B</h2><ul><li>one<li><b>t</b>wo</ul>", "## A & B\n- one\n- two"),
        ("<table><tr><th colspan=2>a<th>b<tr><td>1<br>2<td><td><p>3</table>end", "a |  | b\n1 2 |  | 3\nend"),
        ("<tr><td colspan=x>a<td colspan=0>b<td>c", "a | b | c"),
        ("<pre>a\n  b</pre><img alt=cat src=c.png><img src='data:image/png;base64,AAAA'>", "a\n  b\n[img: cat][img]"),
    ],
)
def test_markup_is_read_as_a_person_would(markup, text):
    assert text_of(markup) == text
