"""What the kernel tells a watching person, and nobody else asks for."""

from repld_kernel.protocol.gists import ListGistTroubles
from repld_kernel.protocol.requests import ListWhereabouts


async def test_whereabouts_and_gists_troubles(run, project):
    await run("import sys, types; sys.modules['packaging'] = types.ModuleType('packaging')")
    holder = await run("import asyncio; await asyncio.sleep(600); total = 1", timeout=0)
    queued = await run("total + 1", timeout=0)
    where = await run.client.request(ListWhereabouts())
    assert f"waiting for task {holder['task_id']}" in where[queued["task_id"]]
    assert "`now`" not in where[queued["task_id"]] and "`now`" in queued["where"]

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
