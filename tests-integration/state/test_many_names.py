async def test_the_state_of_very_many_names_shows_both_ends_and_counts_the_rest(kernel):
    await kernel.run("import json; first = bytes(10**6); globals().update({f'v{n}': n for n in range(50_000)})")
    lines = (await kernel.resource("repld://vars")).splitlines()
    assert "Imports: json" in lines
    shown = [line.partition(":")[0] for line in lines if line.startswith(("first:", "v"))]
    assert (shown[0], shown[-1]) == ("first", "v49999")
    [rest] = [line for line in lines if line.startswith("Also: ")]
    assert rest.endswith(f" and {50_001 - len(shown) - 30:,} more")


async def test_very_many_names_are_saved_and_one_spoils_no_other(kernel):
    await kernel.run("""
        globals().update({"pass" + "word7": "hunter22", "la" + "zy": __import__("threading").Lock()})
        globals().update({f"v{n}": [n] for n in range(45_000)})
        picked = globals()["v" + "30000"]
    """)
    await kernel.run("exec('def first(): return v' + '0')")
    assert "Saved 45,003 variables" in await kernel.run("repld.checkpoint('crowd')")
    await kernel.call("restart")
    report = await kernel.run("repld.restore()")
    assert "Restored 45,002 variables" in report and "lazy (unknown code): cannot pickle" in report
    assert "password7 (unknown code): it holds a secret" in report
    assert await kernel.value("[picked is v30000, first(), v20001, v44999]") == [True, [0], [20001], [44999]]
    await kernel.run("del v0, v1, v2, first; repld.restore('crowd', only=['first', 'v1'])")
    assert await kernel.value("[first(), v1, 'v2' in dir()]") == [[0], [1], False]
