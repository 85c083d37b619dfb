"""Real libraries' values across a restart."""

import os
import sys
from glob import glob

import pytest

from harness.installing import install_into

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(240)]


def install(project, *requirements):
    project.make_venv()
    install_into(project, *requirements)


async def holds(agent, *facts):
    for fact in facts:
        assert await agent.value(f"bool({fact})"), fact


@pytest.mark.parametrize("pandas", ["pandas", "pandas<3"])
async def test_frames_and_models(project, connect, pandas):
    install(project, pandas, "polars", "pyarrow", "scikit-learn", "pydantic")
    agent = await connect()
    await agent.run("""
        import numpy as np, pandas as pd, polars as pl, pyarrow as pa, pydantic
        from sklearn.ensemble import RandomForestClassifier
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import FunctionTransformer
        def build(n=50_000):
            return pd.DataFrame({
                "a": np.arange(n), "s": [f"x{i}" for i in range(n)], "n": pd.array(range(n), dtype="Int64"),
                "t": pd.date_range("2026", periods=n, freq="s", tz="UTC"), "c": pd.Categorical(["u", "v"] * (n // 2)),
            })
        frame = build()
        typed = build().convert_dtypes(dtype_backend="pyarrow")
        renamed = frame.rename(columns={"s": "text"})
        quick, exact = pl.from_pandas(build()[["a", "s", "t"]]), pl.from_pandas(build())
        table = pa.Table.from_pandas(build())
        points = np.random.rand(50, 3)
        model = make_pipeline(FunctionTransformer(lambda x: x * 2), RandomForestClassifier(3))
        predicted = model.fit(points, np.arange(50) % 2).predict_proba(points).tolist()
        class Item(pydantic.BaseModel):
            size: int
        item = Item(size=1)
    """)
    state = await agent.run("repld.state()")
    assert "frame: DataFrame shape (50000, 5), " in state and "columns a, s, n, t, c [cell 1" in state
    for keep in (True, False):
        report = (await agent.call("restart", keep=keep)).text if keep else await undone_restart(agent)
        assert "Restored" in report and "Not restored" not in report
        await holds(
            agent,
            "frame.equals(build()) and table.equals(pa.Table.from_pandas(build()))",
            "exact.equals(pl.from_pandas(build())) and quick.schema == exact.select('a', 's', 't').schema",
            "typed.equals(build().convert_dtypes(dtype_backend='pyarrow'))",
            "quick.equals(exact.select('a', 's', 't'))",
            "model.predict_proba(points).tolist() == predicted",
            "item == Item(size='1')",
        )
    await agent.run("frame.loc[0, ['a', 'n']] = -1")
    await holds(agent, "frame.a[0] == frame.n[0] == -1 and renamed.a[0] == renamed.n[0] == 0")


async def test_an_autosave_has_no_frame_that_holds_a_secret(project, connect, saves):
    install(project, "pandas", "polars", "pyarrow")
    agent = await connect()
    await agent.run("""
        import os, pandas as pd, polars as pl, pyarrow as pa
        os.environ["DB_PASSWORD"] = "tr0ub4dor-and-three"
        def column(size): return {"text": [f"row {n}" for n in range(size)] + ["?p=" + os.environ["DB_PASSWORD"]]}
        for size in (1, 200_000):
            for name, make in dict(pandas=pd.DataFrame, polars=pl.DataFrame, arrow=pa.table).items():
                globals()[f"{name}_{size}"] = make(column(size))
        clean = pandas_200000[:150_000]
    """)
    report = await undone_restart(agent)
    assert not any(b"tr0ub4" in path.read_bytes() for path in saves(project).iterdir())
    assert "arrow_200000 (cell 1): it holds a secret" in report and await agent.value("len(clean)") == 150_000


async def undone_restart(agent):
    await agent.call("restart")
    return await agent.run("repld.restore()")


async def test_an_autosave_runs_no_query(project, connect):
    install(project, "django")
    project.write(
        "repld_init.py",
        """
        import django
        from django.conf import settings
        from django.core.management import call_command
        settings.configure(
            INSTALLED_APPS=["django.contrib.contenttypes", "django.contrib.auth"],
            DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db.sqlite3"}},
        )
        django.setup()
        call_command("migrate", verbosity=0)
        """,
    )
    agent = await connect()
    await agent.run("""
        from django.contrib.auth.models import Group
        group = Group.objects.create(name="a"); found = Group.objects.all()
    """)
    assert "found (cell 1): QuerySet has its own pickling code" in await undone_restart(agent)
    await agent.run("found = Group.objects.all()")
    assert "Not restored" not in (await agent.call("restart", keep=True)).text
    await holds(agent, "list(found) == [group]")


async def test_a_torch_model_trains_on(project, connect):
    """The index's build is several gigabytes, so this needs a CPU build where pip would look for one."""
    tag = f"cp{sys.version_info.major}{sys.version_info.minor}"
    folders = os.environ.get("PIP_FIND_LINKS", "").split()
    wheels = [wheel for folder in folders for wheel in glob(f"{folder}/torch-*+cpu-{tag}-*.whl")]
    install(project, "numpy", wheels[0] if wheels else pytest.skip("PIP_FIND_LINKS has no CPU build of torch"))
    agent = await connect()
    await agent.run("""
        import torch
        class Net(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.layer = torch.nn.Linear(300, 300)
            def forward(self, x):
                return self.layer(x).sum()
        def train():
            loss = net(torch.ones(300))
            loss.backward(); optimizer.step(); optimizer.zero_grad()
            return loss.item()
        net = Net(); optimizer = torch.optim.SGD(net.parameters(), momentum=0.9); train()
        half = torch.ones(300, 300, dtype=torch.bfloat16)
        repld.checkpoint("begun")
    """)
    expected = await agent.value("[train(), train()]")
    await agent.run("repld.restore('begun')", kernel="trial")
    assert await agent.value("[train(), train(), half.float().sum().item()]", kernel="trial") == [*expected, 90000]
    drawn = await agent.value("torch.manual_seed(0) and torch.rand(3).tolist()")
    await agent.run("torch.manual_seed(0);")
    await agent.call("restart", keep=True)
    assert await agent.value("torch.rand(3).tolist()") == drawn
