"""Values' rich forms, which run in frames that cannot reach the page."""

import json

from repld_cli.dashboard.rich import rich_form

# It tells the page what it could do. The page itself takes nothing from a frame but a height.
CURIOUS = """
<div style="height: 200px">Words</div>
<script>
const tries = [() => parent.sessionStorage.token, () => sessionStorage.token, () => parent.document.title,
               () => fetch("/main.js", {mode: "no-cors"})];
Promise.allSettled(tries.map(async (each) => each()))
  .then((all) => parent.postMessage(all.map((each) => each.status), "*"));
</script>
"""


def showing(markup):
    return f"class Value:\n    def _repr_html_(self): return {json.dumps(markup)}\nValue()"


async def test_html_runs_in_a_frame_that_cannot_reach_the_token(run, page):
    await page.js("addEventListener('message', ({data}) => Array.isArray(data) && (window.outcomes = data))")
    await run(showing(CURIOUS))
    assert await page.until("window.outcomes") == ["rejected"] * 4
    await page.until("$('.rich iframe').offsetHeight > 200")
    assert await page.texts(".value") == ["_1 = "]
    await page.click(".rich .form")
    await page.shows(".rich .value", "Words")
    await page.lacks("iframe")
    page.problems[:] = [each for each in page.problems if "main.js" not in str(each)]

    await run(showing("<script src='https://cdn.invalid/chart.js'></script>A chart"))
    await page.shows(".rich .form", "loads from the web")
    await page.lacks("iframe")


def test_markdown_and_formulas_become_html():
    assert rich_form({"text/markdown": "# A\n| b |\n|---|\n| 1 |"})["html"].startswith("<h1>A</h1>\n<table>")
    formula = rich_form({"text/latex": r"a < $\frac{1}{2}$"})["html"]
    assert formula.startswith("a &lt; <math") and "<mfrac>" in formula
    assert rich_form({"text/latex": "$x^$"})["html"] == rich_form({"application/json": {}})["html"] == ""
