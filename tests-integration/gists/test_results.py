"""A tool's result as text."""

import json
import sqlite3
from collections import UserDict, namedtuple
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from harness.installing import uv
from repld_kernel.gists.values import result_text

Point = namedtuple("Point", "x y")


def shown(value):
    return json.loads(result_text(value, repr))


@pytest.mark.parametrize(
    ("value", "data"),
    [
        ([Point(1, 2)], [{"x": 1, "y": 2}]),
        ({Path("a"): "path", "a": "text"}, [["a", "path"], ["a", "text"]]),
        ({None: (1,), (1, 2): {3}}, {"null": [1], "[1, 2]": [3]}),
        (np.arange(2000), list(range(2000))),
        (np.array(["2020-01-02"], "datetime64[ns]"), ["2020-01-02T00:00:00.000000000"]),
        ([np.int8(1), np.float64(0.5), np.bool_(True)], [1, 0.5, True]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_data_is_shown_whole(value, data):
    assert shown(value) == data


@pytest.mark.heavy
async def test_a_data_frame_is_shown_whole(project, connect):
    project.make_venv()
    uv("pip", "install", "--python", project.path / ".venv", "pandas", "polars", cwd=project.path)
    source = """
        import pandas, polars
        def _tool_tables():
            data = {"id": range(100), "kind": ["a", "b"] * 50}
            frame = pandas.DataFrame(data)
            return [frame, frame.set_index("id"), polars.DataFrame(data), frame.kind.value_counts()]
    """
    project.write("gists/tables.py", source)
    table = {"columns": ["id", "kind"], "rows": [[number, "ab"[number % 2]] for number in range(100)]}
    assert (await (await connect()).call("tables")).json == [table, table, table, {"a": 50, "b": 50}]


def test_a_row_of_a_database_has_its_columns():
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    assert shown(database.execute("select 1 as id, 'mug' as name")) == [{"id": 1, "name": "mug"}]
    database.close()


def test_a_plain_object_shows_its_public_fields():
    class Line:
        __slots__ = ("count", "unset")

    class Order:
        def __init__(self):
            self.line, self.client, self.itself, self._token = Line(), object(), self, "secret"
            self.line.count = 2

    assert shown([Order()]) == [{"line": {"count": 2}, "client": "<object>", "itself": "<circular reference>"}]


def test_showing_an_object_neither_drains_it_nor_fails():
    class Pool(UserDict):
        def __iter__(self):
            raise NotImplementedError

    reader = SimpleNamespace(name="log", lines=iter(["first"]), pool=Pool())
    assert shown(reader) == {"name": "log", "lines": "<list_iterator>", "pool": "<Pool>"}
    assert shown(reader.lines) == ["first"]


def test_only_a_secret_that_nobody_chose_to_show_is_masked():
    class Client:
        def __init__(self):
            self.user, self.password = "ann", "hunter2"

    @dataclass
    class Login:
        client: Client
        password: str = field(default="hunter2", repr=False)
        page: str = field(default="Welcome", repr=False)

    masked = {"client": {"user": "ann", "password": "***"}, "password": "***", "page": "Welcome"}
    assert shown({"login": Login(Client()), "password": "hunter2"}) == {"login": masked, "password": "hunter2"}
