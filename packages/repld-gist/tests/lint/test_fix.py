import ast
import io
import os
import tokenize
from collections import Counter
from textwrap import dedent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from repld_gist import GistError, fix_paths, fix_source, lint_source
from repld_gist.lint.rules.legacy import Legacy
from repld_gist.source import Source
from repld_gist.tools import read_tools

OLD, NEW = Legacy.INVALID[0].code, Legacy.INVALID[0].fixed
TEXT = {"type": "string"}


def gist(body, properties=None, required=("q",), description="Find.", after=""):
    schema = {"type": "object", "properties": properties or {"q": TEXT}, "required": list(required)}
    entry = {"name": "find", "description": description, "inputSchema": schema}
    body = body.replace("\n", "\n    ")
    return f'"""A gist."""\n\n__repld_tools__ = [{entry!r}]\n\n\ndef _tool_find(args: dict):\n    {body}\n{after}'


def handler(text):
    scope = {}
    exec(text, scope)
    return scope["_tool_find"]


def comments(text):
    tokens = tokenize.generate_tokens(io.StringIO(text, newline=None).readline)
    return Counter(each.string for each in tokens if each.type == tokenize.COMMENT)


def test_comments_and_layout_are_kept():
    before = '''\
        #!/usr/bin/env python
        """Shop."""
        from typing import Any  # why

        # The tools.
        __repld_tools__ = [  # old style
            # About one.
            {"name": "one", "description": "First.", "inputSchema": {"properties": {
                "tags": {"type": "array", "items": {"enum": ["a", "b"]}, "description": "Which to take"},  # inside
                "page": {"type": "integer"},
            }}},  # beside
            {"name": "two", "description": "Second."},
        ]
        LIMIT   =   5

        def _tool_one(args):  # header
        \t"""Old words."""
        \t# before
        \tpage = args.get("page", 1)  # from one
        \ttags = args.get('tags', [])
        \treturn ( page,tags )

        def _tool_two(args: dict) -> Any: return 2  # short
    '''
    after = '''\
        #!/usr/bin/env python
        """Shop."""
        from typing import Annotated, Literal, Any  # why

        # The tools.
        # old style
        LIMIT   =   5

        # About one.
        # inside
        # beside
        def _tool_one(
        \ttags: Annotated[list[Literal["a", "b"]] | None, "Which to take"] = None,
        \tpage: int = 1,
        ):  # header
        \t"""First.

        \tOld words.
        \t"""
        \t# before
        \t# from one
        \ttags = [] if tags is None else tags
        \treturn ( page,tags )

        def _tool_two() -> Any:  # short
        \t"""Second."""
        \treturn 2
    '''
    assert fix_source(dedent(before)) == dedent(after)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (gist("return search(**args)"), "other than as"),
        (gist("args['q'] = 1"), "other than as"),
        (gist("return args.get('q', compute())"), "other than as"),
        (gist("return [args['q'] for args in rows]"), "other than as"),
        (gist("return '{args[q]}'.format(**locals())"), "local variables"),
        (gist("return f\"{args['q']=}\""), "prints the name"),
        (gist("return args['other']"), "schema lacks"),
        (gist("return args['q']", required=()), "without `get`"),
        (gist("return q(args['q'])"), "already uses the name `q`"),
        (gist("q = args['q'].lower()\nreturn q, args['q']"), "already uses"),
        (gist("q = lambda: args['q']\nreturn q()"), "already uses"),
        (gist("global q\nq = args['q']"), "already uses"),
        (gist("import q\nreturn args['q']"), "already uses"),
        (gist("pass", {"q": TEXT, "from": TEXT}), "parameter's name"),
        (gist("pass", {"q": TEXT | {"pattern": "^a"}}), "'pattern' would be lost"),
        (gist("pass", {"q": {"type": "text"}}), "unknown type"),
        (gist("pass", required=["missing"]), "plain list"),
        (gist("return args.get('q', 'a')", {"q": TEXT | {"default": "b"}}, ()), "not the one in its code"),
        (gist("return args.get('q', [])", {"q": {"type": ["array", "null"]}}, ()), "null"),
        (gist("pass", after="_tool_find({'q': ''})"), "other code"),
        (gist("pass", after="call = lambda name: globals()[f'_tool_{name}']({})"), "other code"),
        (gist("pass").replace("def _tool", "@logged\ndef _tool"), "other code"),
        (gist("pass", after="__repld_tools__.append({})"), "used elsewhere"),
        (gist("pass", after="(limit): int = 1"), "cannot write back"),
        (gist("pass", after="from builtins import bytes as str"), "binds `str`"),
    ],
    ids=lambda value: value[-30:],
)
def test_what_is_not_provably_safe_is_left_with_its_reason(text, reason):
    assert fix_source(text) == text
    assert any(each.rule == "legacy" and reason in each.message for each in lint_source(text))


def test_the_list_stays_until_its_last_handler_has_moved():
    stubborn = "def _tool_hard(args: dict):\n    return run(**args)\n"
    text = gist("return args['q']", after=stubborn).replace("= [", "= [{'name': 'hard'}, ", 1)
    partly = fix_source(text)
    assert "def _tool_find(q: str):" in partly
    assert stubborn in partly
    assert "__repld_tools__" in partly
    assert lint_source(fix_source(partly.replace("args: dict", "").replace("**args", ""))) == []


def test_the_list_stays_while_it_alone_holds_a_description():
    text = gist('"""Find."""', {"q": TEXT | {"description": "What to find"}}).replace("args: dict", "q: str")
    assert fix_source(text) == text
    assert "__repld_tools__" not in fix_source(text.replace("q: str", "q: Annotated[str, 'What to find']"))


@pytest.mark.parametrize("line", ["__repld_tools__", "def _tool_find"])
def test_an_ignored_finding_is_not_fixed(line):
    text = gist("pass").replace(line, f"# gistlint: ignore=legacy\n{line}")
    assert fix_source(text) == text


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("ending", ["", "\n", "\n\n# end"])
@pytest.mark.parametrize(
    ("encoding", "top"), [("utf-8", "# å"), ("utf-8-sig", "# å"), ("cp1252", "# coding: cp1252 å")]
)
def test_a_file_keeps_its_bytes_and_mode(write, newline, ending, encoding, top):
    def saved(code):
        return f'{top}\n"""Blåbær."""\n\n{code.rstrip()}{ending}'.replace("\n", newline).encode(encoding)

    path = write("gists/a.py", saved(OLD))
    path.chmod(0o750)
    assert fix_paths(["gists"]) == ["gists/a.py"]
    assert path.read_bytes() == saved(NEW)
    assert (path.stat().st_mode & 0o777, os.listdir("gists")) == (0o750, ["a.py"])
    assert fix_paths(["gists"]) == []


def test_text_that_the_encoding_lacks_stays_escaped(write):
    path = write("gists/a.py", "# coding: ascii\n" + gist("pass").replace("Find.", "In \\u20ac."))
    fix_paths([path])
    assert handler(path.read_bytes()).__doc__ == "In €."


def test_whitespace_that_libcst_drops_is_kept():
    odd = "\f\ntry: pass\nexcept OSError : pass\n\fx = 1\n"
    assert fix_source(OLD + odd) == NEW + odd


def test_a_symlink_stays_one(write):
    target = write("shared/a.py", OLD)
    link = write("gists/b.py", "").with_name("a.py")
    link.symlink_to(target)
    fix_paths([link])
    assert link.is_symlink()
    assert target.read_text() == NEW


def test_a_failed_write_leaves_the_file(write, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    path = write("gists/a.py", OLD)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(GistError, match="No space left"):
        fix_paths([path])
    assert (path.read_text(), os.listdir("gists")) == (OLD, ["a.py"])


KINDS = [
    (TEXT, "x"),
    ({"type": "integer"}, 3),
    ({"type": "boolean"}, False),
    ({"enum": ["a", 'b"']}, "a"),
    ({"type": "array", "items": TEXT}, ["x"]),
    ({"type": "object"}, {"k": 1}),
    ({"type": ["string", "null"]}, None),
]
READS = ["args[{!r}]", *(f"args.get({{!r}}{rest})" for rest in ("", ", 1", ", 'z'", ", []", ", LIMIT", ", -1.5"))]
USES = [
    "seen.append({read})",
    "{key} = {read}  # kept\nseen.append({key})",
    "{key} = [{read}]; seen.append({key})",
    'seen.append(f"{{{read}}}")',
    "# note\nif not {read}:\n    seen.append(0)",
    "seen += [(  # inner\n{read}) for _ in 'ab']",
]
awkward_text = st.text(st.sampled_from("a \n\r\t\"'\\{}#é€\0\x0c\u2028\ud800"), max_size=8)


@st.composite
def old_gists(draw):
    keys = draw(st.lists(st.sampled_from(["q", "page", "type", "list", "seen"]), min_size=1, max_size=3, unique=True))
    properties, required, call, lines = {}, [], {}, ["seen = []"]
    for key in keys:
        schema, value = draw(st.sampled_from(KINDS))
        properties[key] = schema | {"description": draw(awkward_text)}
        required += [key] * draw(st.booleans())
        if key in required or draw(st.booleans()):
            call[key] = value
        for read in draw(st.lists(st.sampled_from(READS), max_size=2)):
            lines.append(draw(st.sampled_from(USES)).format(key=key, read=read.format(key)))
    text = gist("\n".join([*lines, "return seen"]), properties, required, draw(awkward_text), "LIMIT = 7\n")
    return text.replace("\n", draw(st.sampled_from(["\n", "\r\n"]))), call, properties, required


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(old_gists())
def test_a_fix_is_valid_idempotent_and_behaves_as_before(case):
    text, call, properties, required = case
    fixed = fix_source(text)
    assert fix_source(fixed) == fixed
    if fixed == text:
        assert any("--fix cannot" in each.message for each in lint_source(text))
        return
    assert handler(fixed)(**call) == handler(text)(call)
    assert comments(fixed) == comments(text)
    assert lint_source(fixed) == []
    (tool,) = read_tools(Source(fixed)).tools
    assert (tool.schema["properties"].keys(), tool.schema.get("required", [])) == (properties.keys(), required)
    description = ast.literal_eval(ast.parse(text).body[1].value)[0]["description"]
    assert (handler(fixed).__doc__ or "").split() == description.split()
