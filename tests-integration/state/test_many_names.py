async def test_the_state_of_very_many_names_shows_both_ends_and_counts_the_rest(kernel):
    await kernel.run("import json; first = bytes(10**6); globals().update({f'v{n}': n for n in range(50_000)})")
    lines = (await kernel.resource("repld://vars")).splitlines()
    assert "Imports: json" in lines
    shown = [line.partition(":")[0] for line in lines if line.startswith(("first:", "v"))]
    assert (shown[0], shown[-1]) == ("first", "v49999")
    [rest] = [line for line in lines if line.startswith("Also: ")]
    assert rest.endswith(f" and {50_001 - len(shown) - 30:,} more")
