"""Each rule against its own examples, and the manual against the rules."""

import re
from pathlib import Path

import pytest

from repld_gist import fix_source, lint_source
from repld_gist.lint.rules import RULES

MANUAL = Path(__file__).parents[4] / "docs" / "lint.md"


def cases(kind):
    return [
        pytest.param(rule, example, id=f"{rule.NAME}-{index}")
        for rule in RULES
        for index, example in enumerate(getattr(rule, kind.upper()))
    ]


def findings_of(rule, example):
    return [each for each in lint_source(example.code, example.path) if each.rule in (rule.NAME, "syntax")]


@pytest.mark.parametrize(("rule", "example"), cases("valid"))
def test_a_valid_example_passes(rule, example):
    assert findings_of(rule, example) == []
    assert fix_source(example.code) == example.code


@pytest.mark.parametrize(("rule", "example"), cases("invalid"))
def test_an_invalid_example_is_reported(rule, example):
    findings = findings_of(rule, example)
    assert len(findings) == 1 or example.fixed
    assert {each.rule for each in findings} == {rule.NAME}
    assert all(example.says in each.message for each in findings)
    assert fix_source(example.code) == (example.fixed or example.code)


def test_the_manual_shows_each_rule_with_its_first_examples():
    sections = dict(re.findall(r"(?ms)^### (\w+)\n(.*?)(?=^##+ |\Z)", MANUAL.read_text(encoding="utf-8")))
    assert list(sections) == [rule.NAME for rule in RULES]
    for rule in RULES:
        shown = re.findall(r"(?ms)^```text\n# (?:Reported|Accepted)(?:, in (\S+))?\n(.*?)\n```", sections[rule.NAME])
        expected = [(each.path, each.code.rstrip()) for each in (rule.INVALID[0], rule.VALID[0])]
        assert [(path or "example.py", code) for path, code in shown] == expected
