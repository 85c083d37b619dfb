"""After each kind of edit, and after undoing it, a cell gives what a fresh interpreter does."""

import re
from pathlib import Path

import pytest


def read_cases():
    for case in (Path(__file__).parent / "edits.txt").read_text().split("\n=== ")[1:]:
        rest, _, probe = case.partition(">>> ")
        title, *parts = re.split(r"^--- (.*)\n", rest, flags=re.MULTILINE)
        files = dict(zip(parts[::2], parts[1::2], strict=True))
        yield pytest.param(files, files.pop("cell"), f"print(({probe.strip()}))", id=title.strip())


@pytest.mark.parametrize(("files", "cell", "probe"), list(read_cases()))
async def test_an_edit_gives_what_a_fresh_interpreter_does(scene, files, cell, probe):
    scene.write(**files)
    (before,) = await scene.run(cell + probe)
    scene.edit()
    note, *after = await scene.run(probe)
    assert after == [scene.fresh(cell + probe)] != [before], note
    assert re.fullmatch(r"reloaded [^;]*(; (unloaded|emptied) [^;]*)?|unloaded [^;]*", note)
    scene.undo()
    assert (await scene.run(probe))[-1] == before
