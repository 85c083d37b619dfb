"""What the kernel tells a watching person, and nobody else asks for."""

from harness import eventually
from repld_kernel.protocol.gists import ListGistTroubles
from repld_kernel.protocol.requests import ListVariables, ListWhereabouts


async def test_whereabouts_authors_and_gists_troubles(run, project):
    await run("import sys, types; sys.modules['packaging'] = types.ModuleType('packaging')")
    await run("import asyncio; await asyncio.sleep(600); total = 1", timeout=0)
    queued = await run("total + 1", timeout=0)

    async def waiting():
        where = (await run.client.request(ListWhereabouts()))[queued["task_id"]]
        return where.startswith("waiting for cell 2, which") and where.endswith("`total`")

    await eventually(waiting)
    assert "`now`" in (await run.client.get_task(queued["task_id"]))["where"]

    await run("await asyncio.sleep(0); early = 1; await asyncio.sleep(600)", timeout=0)
    await run("while 'early' not in globals(): await asyncio.sleep(0)\nearly + 1", now=True)
    [early] = (await run.client.request(ListVariables(filter="EARLY int")))["variables"]
    assert early["place"] == "cell 4", "the cell that set it, and not the one that read it"

    project.write("own.py", "")
    project.write("gists/fine.py", "import json, own, lacking\ntry: import absent_one\nexcept ImportError: pass")
    project.write("gists/lacking.py", "__repld_deps__ = ['absent-two']\nimport absent_two")
    project.write("gists/undeclared.py", "from absent_three.part import name")
    project.write("gists/packaging.py", "")
    troubles = await run.client.request(ListGistTroubles())
    assert troubles["fine"] == []
    assert "It needs absent-two" in troubles["lacking"][0]
    assert troubles["undeclared"] == ["It imports absent_three, which is not installed."]
    assert "not this gist" in troubles["packaging"][0]
