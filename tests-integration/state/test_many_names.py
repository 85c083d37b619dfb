"""A kernel with tens of thousands of variables."""


async def test_very_many_names_are_described_and_saved_and_one_spoils_no_other(agent):
    await agent.run("import json; big = bytes(10**6)")
    await agent.run("""
        globals().update({"pass" + "word7": "hunter22", "la" + "zy": (n for n in [1])})
        globals().update({f"v{n}": [n] for n in range(25_000)})
        picked = globals()["v" + "22000"]
        exec("def first(): return v" + "0")
    """)
    lines = (await agent.resource("repld://vars")).splitlines()
    shown = [line.partition(":")[0] for line in lines if line.endswith("]")]
    assert "Imports: json" in lines and (shown[0], shown[-3]) == ("big", "v24999")
    [rest] = [line for line in lines if line.startswith("Also: ")]
    assert rest.endswith(f" and {25_005 - len(shown) - 30:,} more")

    assert "Saved 25,005 variables" in await agent.run("repld.checkpoint('crowd')")
    await agent.call("restart")
    report = await agent.run("repld.restore()")
    assert "Restored 25,004 variables" in report and "lazy (unknown code): cannot pickle" in report
    assert "password7 (unknown code): it holds a secret" in report
    assert await agent.value("[picked is v22000, first(), v20001, v24999]") == [True, [0], [20001], [24999]]
    await agent.run("del v0, v1, v2, first; repld.restore('crowd', only=['first', 'v1'])")
    assert await agent.value("[first(), v1, 'v2' in dir()]") == [[0], [1], False]
