"""`pytest.main` in a cell."""

import pytest

RUN = "import pytest; print(int(pytest.main(['-q', '-p', 'no:cacheprovider', '-W', 'error', 'tests'])))"


@pytest.fixture
async def verdict(project, connect):
    project.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    project.env.pop("PYTHONDONTWRITEBYTECODE", None)
    agent = await connect()

    async def verdict():
        text = await agent.run(RUN)
        *_, summary, code = text.splitlines()
        verdict.text = text
        return int(code), summary.partition(" in ")[0]

    verdict.agent = agent
    return verdict


async def test_each_run_gives_the_verdict_of_a_new_process(project, verdict):
    project.write("shop/prices.py", "seen = []\ndef price():\n    seen.append(1)\n    return 1")
    project.write("tests/conftest.py", "import pytest\n@pytest.fixture\ndef expected(): return 1")
    first = project.write(
        "tests/test_prices.py",
        """
        import os
        from shop import prices
        def test_price(expected):
            assert prices.price() == expected
            assert prices.seen == [1]
        def test_leak():
            assert "LEAK" not in os.environ
            os.environ["LEAK"] = "1"
        def test_descriptors(capfd):
            os.system("echo child")
            print("python")
            assert capfd.readouterr().out == "child\\npython\\n"
        """,
    )
    await verdict.agent.run("import shop.prices; shop.prices.seen.append('mine')")
    assert await verdict() == await verdict() == (0, "3 passed")
    project.write("shop/prices.py", "seen = []\ndef price():\n    seen.append(1)\n    return 2")
    assert await verdict() == (1, "1 failed, 2 passed")
    assert "assert 2 == 1" in verdict.text
    project.write("tests/conftest.py", "import pytest\n@pytest.fixture\ndef expected(): return 2")
    assert await verdict() == (0, "3 passed")
    first.unlink()
    for value, expected in ((1, (0, "1 passed")), (0, (1, "1 failed")), (1, (0, "1 passed"))):
        project.write("tests/test_new.py", f"def test_new(): assert {value}")
        assert await verdict() == expected
    assert await verdict.agent.value("[shop.prices.price(), shop.prices.seen]") == [2, ["mine", 1]]
    project.write("shop/prices.py", "def (")
    project.write("tests/test_new.py", "def test_late(): import shop.prices")
    assert await verdict() == (1, "1 failed")
