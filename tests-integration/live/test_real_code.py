"""Live code on libraries and frameworks as they are published."""

import json
import shutil

import pytest

from harness import Agent, Project
from harness.installing import install_into, uv

pytestmark = pytest.mark.heavy

RELEASES = [
    ("packaging", "23.2", "24.2", "from packaging.requirements import Requirement as R", "R('a[b]>=1; os_name>\"x\"')"),
    ("click", "8.1.3", "8.1.8", "import click", "click.Context(click.Command('x')).get_help()"),
    ("jinja2", "3.0.3", "3.1.4", "import jinja2", "jinja2.Template('{{ y|upper }}').render(y='ab')"),
    ("more-itertools", "9.1.0", "10.5.0", "import more_itertools", "list(more_itertools.batched('abc', 2))"),
    ("sqlparse", "0.4.4", "0.5.3", "import sqlparse", "sqlparse.format('select a,b from t', reindent=True)"),
    ("urllib3", "2.0.7", "2.2.3", "import urllib3", "urllib3.util.parse_url('a/b')"),
    ("markdown", "3.5.2", "3.7", "import markdown", "markdown.markdown('# a *b*')"),
    ("tomlkit", "0.12.3", "0.13.2", "import tomlkit", "tomlkit.dumps(tomlkit.parse('[a]\\nb = 1 # c'))"),
    ("pyparsing", "3.0.9", "3.1.4", "import pyparsing as pp", "pp.common.number[...].parse_string('1 2.5').as_list()"),
    ("rich", "13.7.1", "13.9.4", "from rich import console, table", "console.Console().measure(table.Table('a'))"),
]
# Every name of every module: plain values, and where each function and method is.
SURVEY = """
def survey(package):
    import inspect, sys
    def seen(value, deep):
        value = getattr(value, "fget", None) if type(value) is property else value
        value = value.__func__ if type(value) in (staticmethod, classmethod) else value
        if inspect.isfunction(value):
            code = getattr(inspect.unwrap(value), "__code__", value.__code__)
            return code.co_filename.startswith("<") or [code.co_qualname, code.co_firstlineno, code.co_names]
        if isinstance(value, type) and deep and value.__module__.startswith(package):
            return [each.__name__ for each in value.__mro__]
        return repr(value) if type(value) in (str, int, bool) else type(value).__name__
    found = {}
    for module in [each for each in sys.modules.values() if each.__name__.partition(".")[0] == package]:
        for name, value in vars(module).items():
            if not name.startswith("__") and not inspect.ismodule(value):
                found[f"{module.__name__}.{name}"] = seen(value, True)
                own = isinstance(value, type) and value.__module__ == module.__name__
                for key, member in vars(value).items() if own else ():
                    if not key.startswith("__") or inspect.isfunction(member):
                        found[f"{module.__name__}.{name}:{key}"] = seen(member, False)
    return found
"""


@pytest.fixture(scope="module")
async def shared_agent():
    project = Project.temporary()
    wanted = ("fastapi", "uvicorn", "flask", "sqlalchemy", "django", "attrs", "pytest", "typing-extensions", "pygments")
    project.env["REPLD_PYTHON"] = str(install_into(project, *wanted, "cachetools"))
    agent = await Agent(project).open()
    agent.project = project
    yield agent
    await agent.close()
    project.clean_up()


@pytest.mark.parametrize(("name", "old", "new", "imports", "use"), RELEASES, ids=[each[0] for each in RELEASES])
async def test_a_library_is_overwritten_with_its_next_release(scene, tmp_path, name, old, new, imports, use):
    package = name.replace("-", "_")
    for version in (old, new):
        uv("pip", "install", "--no-deps", "--link-mode=copy", "--target", tmp_path / version, f"{name}=={version}")
    await scene.agent.call("restart")
    await scene.open()
    shutil.copytree(tmp_path / old / package, scene.folder / package)
    await scene.run(f"{SURVEY}\n{imports}\n{use}")
    shutil.rmtree(scene.folder / package)
    shutil.copytree(tmp_path / new / package, scene.folder / package)
    findings = f"json.dumps([repr({use}), survey({package!r})])"
    probe = f"import {package}, json\nopen({str(tmp_path / 'found')!r}, 'w').write({findings});"
    notes = await scene.run(probe, timeout=240)
    result, names = json.loads((tmp_path / "found").read_text())
    scene.fresh(f"import site; site.main()\n{SURVEY}\n{imports}\n{probe}")
    fresh_result, fresh_names = json.loads((tmp_path / "found").read_text())
    modules = {each.rpartition(".")[0] for each in fresh_names}
    of_the_process = {"rich._IMPORT_CWD", "click.termui.visible_prompt_func"}
    of_the_process |= {"more_itertools.more.numeric_range:_EMPTY_HASH", *(k for k in names if k.endswith(".lru_cache"))}
    keys = {key for key in (*names, *fresh_names) if key.rpartition(".")[0] in modules} - of_the_process
    both = {key: (names.get(key), fresh_names.get(key)) for key in keys}
    assert not (differing := {key: pair for key, pair in both.items() if pair[0] != pair[1]}), f"{differing}\n{notes}"
    assert result == fresh_result
    assert await scene.show("1") == ([], 1)


GET = """
import json, socket, threading, urllib.request, urllib.error, repld
def get(path):
    try:
        return json.load(urllib.request.urlopen(f"http://127.0.0.1:{port}{path}"))
    except urllib.error.HTTPError as error:
        return error.code
"""


async def test_a_served_fastapi_app_follows_its_routes(scene):
    scene.write(
        models="""
        from pydantic import BaseModel
        class Item(BaseModel):
            name: str = "mug"
            «¦price: int = 3»
        """,
        items="""
        from fastapi import APIRouter, Depends
        from models import Item
        router = APIRouter(prefix="/items")
        def user(): return «"ann"¦"bob"»
        «¦@router.get("/new")
        def new(): return "new"»
        @router.get("/{number}")
        def item(number: int, who: str = Depends(user)) -> Item: return {"name": who}
        """,
        main="""
        from fastapi import FastAPI
        import items
        hits = []
        app = FastAPI()
        app.include_router(items.router)
        @app.get("/count")
        def count(«¦by: int = 10»):
            hits.append(1)
            return len(hits) * «1¦by»
        @app.get(«"/old"¦"/moved"»)
        async def where(): return app.state.mark
        """,
    )
    await scene.run(f"""{GET}
import main, uvicorn
listener = socket.create_server(("127.0.0.1", 0))
port = listener.getsockname()[1]
main.app.state.mark = "kept"
main.app.get("/cell")(lambda: "cell")
repld.defer(uvicorn.Server(uvicorn.Config(main.app, log_level="error")).serve([listener]), "server")""")
    probe = "[get(each) for each in '/count?by=5 /old /moved /items/1 /items/new /cell'.split()]"
    probe += ", '/moved' in get('/openapi.json')['paths']"
    assert await scene.show(probe) == ([], ([1, "kept", 404, {"name": "ann"}, 422, "cell"], False))
    scene.edit()
    notes, values = await scene.show(probe)
    assert (len(notes), values) == (1, ([10, 404, "kept", {"name": "bob", "price": 3}, "new", "cell"], True)), notes
    scene.undo()
    assert (await scene.show(probe))[1] == ([3, "kept", 404, {"name": "ann"}, 422, "cell"], False)
    await scene.agent.cancel("server")


@pytest.mark.parametrize("factory", [False, True])
async def test_a_served_flask_app_follows_its_routes(scene, factory):
    build = """app = Flask(__name__)
app.config["LIMIT"] = 1
app.register_blueprint(views.pages, url_prefix="/pages")
@app.route(«"/old"¦"/moved"»)
def where(): return [app.config["MARK"]]
"""
    if factory:
        build = (
            "def create():\n"
            + "".join(f"    {line}\n" for line in build.splitlines())
            + "    return app\napp = create()"
        )
    scene.write(
        views="""
        from flask import Blueprint
        pages = Blueprint("pages", __name__)
        @pages.get("/first")
        def first(): return [«1¦2»]
        «¦@pages.get("/second")
        def second(): return [3]»
        """,
        main=f"from flask import Flask\nimport views\n{build}",
    )
    await scene.run(f"""{GET}
import logging, main, werkzeug.serving
logging.getLogger("werkzeug").setLevel("ERROR")
main.app.config["MARK"] = "kept"
server = werkzeug.serving.make_server("127.0.0.1", 0, main.app)
port = server.port
threading.Thread(target=server.serve_forever, daemon=True).start()""")
    probe = "[get(each) for each in '/old /moved /pages/first /pages/second'.split()]"
    assert await scene.show(probe) == ([], [["kept"], 404, [1], 404])
    scene.edit()
    notes, values = await scene.show(probe)
    assert (len(notes), values) == (1, [404, ["kept"], [2], [3]]), notes
    await scene.run("server.shutdown()")


async def test_the_caches_of_libraries_are_emptied(scene):
    scene.write(
        a="""
        import cachetools, cachetools.func, django.utils.functional, pydantic, werkzeug.utils
        def rate(): return «2¦3»
        @cachetools.cached(cachetools.TTLCache(9, 600))
        def one(): return rate()
        @cachetools.func.lfu_cache
        def two(): return rate()
        class C:
            def __init__(self): self.cache = cachetools.LRUCache(9)
            @cachetools.cachedmethod(lambda self: self.cache)
            def three(self): return rate()
            @django.utils.functional.cached_property
            def four(self): return rate()
            @werkzeug.utils.cached_property
            def five(self): return rate()
            @django.utils.functional.cached_property
            def kept(self): return []
        class Model(pydantic.BaseModel):
            _six: int | None = pydantic.PrivateAttr(default=None)
            def six(self):
                if self._six is None: self._six = rate()
                return self._six
        model = Model()
        """
    )
    probe = "a.one(), a.two(), c.three(), c.four, c.five, a.model.six(), c.kept"
    await scene.run(f"import a; c = a.C(); c.kept.append(1); {probe}")
    scene.edit()
    assert await scene.show(probe) == (["reloaded a.py; emptied `Model._six`"], (3, 3, 3, 3, 3, 3, [1]))


async def test_pydantic_attrs_and_click(scene):
    scene.write(
        a="""
        import attrs, click
        from pydantic import BaseModel, Field, field_validator
        class Line(BaseModel):
            count: int = Field(1, le=«5¦50»)
            «¦tags: list[str] = []»
            @field_validator("count")
            @classmethod
            def double(cls, value): return value * «2¦3»
        class Size(BaseModel):
            n: int
            @field_validator("n")
            @classmethod
            def scale(cls, value): return value * «2¦3»
        SMALL = Size(n=1)
        class Order(BaseModel):
            lines: list[Line]
        @attrs.define(slots=False)
        class Point:
            x: int = «1¦2»
        @click.group()
        def cli(): pass
        @cli.command(«"one"¦"uno"»)
        @click.option("--n", default=«1¦2»)
        def command(n): return n
        """
    )
    cell = "from a import *\nline, point = Line(), Point(7)\n"
    await scene.run(cell)
    scene.edit()
    probe = """print(line.model_dump(), isinstance(line, Line), Order(lines=[{'count': 20}, line]),
        type(Line()) is Line, type(Order(lines=[{}]).lines[0]) is Line, Order.model_json_schema(),
        SMALL, Point(), point == Point(7), list(cli.commands), cli(['uno'], standalone_mode=False))"""
    assert await scene.run(probe) == ["reloaded a.py", scene.fresh(f"import site; site.main()\n{cell}{probe}")]


@pytest.mark.parametrize(
    "source",
    [
        """
        from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column
        class Base(DeclarativeBase): pass
        class Item(Base):
            __tablename__ = "items"
            id: Mapped[int] = mapped_column(primary_key=True)
            # price: Mapped[int]
        """,
        """
        import django, django.conf
        django.conf.settings.configure(); django.setup()
        from django.db import models
        class Item(models.Model):
            class Meta: app_label = "shop"
            # price = models.IntegerField()
        """,
    ],
    ids=["sqlalchemy", "django"],
)
async def test_a_mapped_model_takes_methods_and_asks_for_a_restart_for_columns(scene, source):
    scene.write(a=source + "    def old(self): return «1¦2»\n            «¦def new(self): return 3»")
    await scene.run("import a; item = a.Item()")
    scene.edit()
    assert await scene.show("item.old(), item.new()") == (["reloaded a.py"], (2, 3))
    path = scene.folder / "a.py"
    path.write_text(path.read_text().replace("# ", ""))
    line = "In a.py, Item cannot change once mapped to a table. Use `restart(keep=true)`."
    assert (await scene.run("pass"))[1:] == await scene.run("import a") == [line]
    scene.edit()
    assert await scene.run("pass") == ["reloaded a.py"]


async def test_pytest_follows_edits_to_a_django_project(scene):
    await scene.agent.call("restart")
    await scene.open()
    scene.write(
        **{
            "conftest.py": """
                import django, django.conf
                if not django.conf.settings.configured: django.conf.settings.configure(INSTALLED_APPS=["shop"])
                django.setup()
                """,
            "shop/__init__.py": "# an app",
            "shop/models.py": """
                from django.db import models
                class Item(models.Model):
                    def price(self): return «1¦2»
                """,
            "test_shop.py": """
                from django.apps import apps
                from shop.models import Item
                def test_item(): assert apps.get_model("shop.Item") is Item and Item().price() == 1
                """,
        }
    )
    run = f"import pytest; print(int(pytest.main(['-q', '-W', 'error', {str(scene.folder)!r}])))"
    verdicts = []
    for change in (scene.undo, scene.undo, scene.edit, scene.undo):
        change()
        verdicts.append(await scene.run(run))
    assert [each[-1] for each in verdicts] == ["0", "0", "1", "0"], verdicts


async def test_sqlalchemy_marks_a_mapped_class_with_the_name_that_we_look_for(shared_agent):
    await shared_agent.run("""
        from sqlalchemy import Column, Integer, orm
        from repld_kernel.internals.classes import SQLALCHEMY_MANAGER
        class Mapped(orm.declarative_base()):
            __tablename__ = "mapped"
            id = Column(Integer, primary_key=True)
    """)
    assert await shared_agent.value("SQLALCHEMY_MANAGER in vars(Mapped)")
