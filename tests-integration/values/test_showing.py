"""Values in their richer forms, as an agent and a notebook get them."""

import base64
import io
import json

import pytest
from PIL import Image

REPORT = """
class Report:
    def _repr_html_(self): return '<table><tr><th>city<th>n<tr><td>Oslo<td>3</table>'
    def _repr_latex_(self): raise ValueError('no formula')
"""
NOISE = """
import random
from PIL import Image
def noise(side): return Image.frombytes('RGB', (side, side), random.Random(1).randbytes(3 * side * side))
"""


def notebook_data(project):
    project.cli("log", "--export", "out.ipynb", "--force", "-n", "1", check=0)
    outputs = json.loads((project.path / "out.ipynb").read_text())["cells"][-1]["outputs"]
    return [output["data"] for output in outputs if "data" in output]


async def test_the_agent_gets_words_and_a_notebook_the_markup(kernel):
    kernel.project.write("html.py", "mine = True")
    text = await kernel.run(REPORT + "Report()")
    assert text == "[_repr_latex_ failed: ValueError: no formula]\n_1 =\ncity | n\nOslo | 3"
    assert notebook_data(kernel.project)[0]["text/html"].startswith("<table>")
    assert await kernel.value("__import__('html').mine")
    (kernel.project.path / "html.py").unlink()


async def test_a_replys_pictures_are_bounded_in_bytes(kernel):
    reply = await kernel.exec(NOISE + "display(noise(9), *[noise(700)] * 7)")
    assert sum(len(block.data) for block in reply.images) <= 2_000_000
    small, *large = [Image.open(io.BytesIO(base64.b64decode(block.data))) for block in reply.images]
    assert (small.format, small.size, len(large)) == ("PNG", (9, 9), 7)
    assert all(image.width > 400 for image in large)


async def test_wait_gives_a_finished_tasks_pictures(kernel):
    await kernel.run(NOISE + "import threading; go = threading.Event()")
    await kernel.run("defer(lambda: go.wait() and noise(5)); threading.Timer(0.3, go.set).start()")
    reply = await kernel.call("wait")
    assert "[task_done]" in reply.text and len(reply.images) == 1


@pytest.mark.heavy
async def test_real_libraries_show_their_values(project, install, connect):
    install("ipython", "pandas", "jinja2", "polars", "plotly", "altair", "sympy")
    agent = await connect()
    await agent.run("import pandas as pd, polars as pl, plotly.express as px, altair as alt, sympy")
    await agent.run("from IPython.display import *\ndf = pd.DataFrame({'city': ['Oslo'], 'n': [1.5]})")
    chart = "alt.Chart(df).mark_bar().encode(x='city', y='n')"
    for code, expected, rich in (
        ("display(df.style.format({'n': '{:.1f} kr'}))", "| city | n\n0 | Oslo | 1.5 kr", "text/html"),
        ("display(df)", "   city    n\n0  Oslo  1.5", "text/html"),
        ("display(Markdown('# Hi'), Pretty('there'))", "# Hi\nthere", "text/markdown"),
        ("display(HTML('<b>a</b>'), display_id=True).update(Latex('$b$')); clear_output()", "a\n$b$", "text/html"),
        ("display_html('<p>raw</p>', raw=True)", "raw", "text/html"),
        ("display(sympy.sqrt(2) / 2)", "sqrt(2)/2", "text/latex"),
        (
            "px.bar(df, x='city', y='n').show()",
            "[Plotly figure: bar. Install kaleido to see it as a picture.]",
            "application/vnd.plotly.v1+json",
        ),
        (f"{chart}.show()", "[Altair chart. Install vl-convert-python to see it as a picture.]", "text/html"),
    ):
        assert await agent.run(code) == expected
        assert rich in notebook_data(project)[0]
    wide = await agent.run("pl.DataFrame({f'a_long_column_{n}': [n] for n in range(12)})")
    assert all(f"a_long_column_{n}" in wide.split() for n in range(12)), wide

    install("kaleido", "vl-convert-python")
    await agent.call("restart")
    await agent.run("import pandas as pd, plotly.express as px, altair as alt\nfrom IPython.display import SVG")
    await agent.run("df = pd.DataFrame({'city': ['Oslo'], 'n': [1.5]})")
    drawing = """SVG('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><circle r="4"/></svg>')"""
    for code in (chart, drawing, "px.bar(df, x='city', y='n').show()"):
        reply = await agent.exec(code)
        assert len(reply.images) == 1, reply
