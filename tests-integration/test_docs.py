"""The manual's examples run, and its links lead somewhere."""

import json
import re
import tomllib

import pytest

from harness.pages import ROOT, fences, run_page
from repld_kernel.protocol.events import KINDS

PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("packages/*/README.md")])
# Pages whose examples need a browser or a human, and the tests that supply one.
RUN_ELSEWHERE = dict.fromkeys(["docs/browser.md", "docs/browser-traffic.md"], "tests-integration/browser/test_tabs.py")


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if fences(page) and name_of(page) not in RUN_ELSEWHERE], ids=name_of
)
async def test_the_examples_run(page, kernel):
    await run_page(page, kernel.project, kernel)


def test_the_other_pages_have_a_test_that_names_them():
    for page, test in RUN_ELSEWHERE.items():
        assert (ROOT / page).name in (ROOT / test).read_text(), f"{test} no longer runs {page}"


def test_configuration_examples_parse():
    for page in PAGES:
        for language, parse in (("json", json.loads), ("toml", tomllib.loads)):
            for fence in fences(page, language):
                try:
                    parse(fence.code)
                except ValueError as error:
                    pytest.fail(f"{fence.place}: {error}")


def anchors_of(page):
    prose = re.sub(r"(?ms)^```.*?^```$", "", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.+)", prose)}


def test_links_lead_to_files_and_headings():
    broken = []
    for page in [*PAGES, ROOT / "CHANGELOG.md", *ROOT.glob("examples/*/README.md")]:
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{name_of(page)}: {path}#{anchor}")
    assert broken == []


def test_every_kind_of_event_has_a_row():
    rows = re.findall(r"(?m)^\| (.+?) \|", (ROOT / "docs/events.md").read_text(encoding="utf-8"))
    assert set(re.findall(r"`(\w+)`", " ".join(rows))) - {"kind"} == KINDS.keys()


def test_each_topic_starts_with_its_title():
    assert [page.name for page in ROOT.glob("docs/*.md") if not page.read_bytes().startswith(b"# ")] == []
