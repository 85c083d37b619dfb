"""Seeded random programs, edited again and again, beside a fresh import of each version."""

import difflib
import json
import os
import random

import pytest

MODULES = ("a", "b", "c")
SEEDS = range(int(os.environ.get("REPLD_TEST_SEEDS", "6")))
EDITS = 25
LETTERS = {"V": "xyz", "F": "fg", "C": "KL", "T": "tu"}
STATEMENTS = [
    "{V} = {value}",
    "{V} = {value} + {value}",
    "{V} += {n}",
    "def {F}(p={value}): return p + {n}",
    "def {F}(p=0):\n    q = {n}\n    return p + q * {V}",
    "@functools.cache\ndef {F}(p=0): return {n} + {V}",
    "class {C}:\n    size = {value}\n    def m(self): return self.size + {n}",
    "class {C}({C}):\n    def m(self): return super().m() + {n}",
    "@dataclasses.dataclass\nclass {C}:\n    size: int = {value}\n    def m(self): return {V}",
    "{T} = [{value}]",
    "{T}.append({n})",
    "if {V} > 4:\n    {V} = {n}",
    "from {module} import {V}",
    "from {module} import {F}, {C}",
    "from {module} import *",
    "# a comment",
]
VALUES = ["{n}", "{V}", "{F}()", "{C}().m()", "{C}.size", "sum({T})", "{module}.{V}", "{module}.{F}(1)"]
SURVEY = """
def survey():
    import a, b, c
    def seen(value):
        try:
            return value().m() if isinstance(value, type) else value() if callable(value) else value
        except Exception as error:
            return type(error).__name__
    return [{name: seen(vars(each)[name]) for name in "xyzfgKLtu" if name in vars(each)} for each in (a, b, c)]
"""
ORACLE = """
import json, sys
for files in json.load(open("versions.json")):
    class Finder:
        def find_spec(name, *_): return type(json.__spec__)(name, Finder) if name in files else None
        def create_module(spec): return None
        def exec_module(module): exec(files[module.__name__], vars(module))
    sys.meta_path.insert(0, Finder)
    try: print(json.dumps(survey()))
    except Exception: print("null")
    for name in files: sys.modules.pop(name, None)
"""


class Writer(dict):
    """Fills a template's fields, each time anew."""

    def __init__(self, chance, module):
        self.chance, self.module = chance, module

    def __missing__(self, field):
        if field == "value":
            return self.chance.choice(VALUES).format_map(self)
        if field == "module":
            return self.chance.choice(MODULES[: MODULES.index(self.module)] or ["base"])
        return self.chance.choice(LETTERS.get(field, "123456789"))


def versions(seed):
    chance = random.Random(seed)
    start = ["x = y = z = 1", "t = [1]", "def f(p=0): return 1", "class K:\n    size = 1\n    def m(self): return 1"]
    program = {name: list(start) for name in MODULES}
    while True:
        edited = {name: list(lines) for name, lines in program.items()}
        for name in chance.choices(MODULES, k=chance.choice((1, 1, 2))):
            lines, place = edited[name], chance.randrange(len(edited[name]) + 1)
            new = [chance.choice(STATEMENTS).format_map(Writer(chance, name))]
            digits = [each.translate({ord(chance.choice("123456789")): "7"}) for each in lines[place : place + 1]]
            lines[place : place + chance.choice((0, 0, 1))] = chance.choice((new, new, new, digits, []))
        files = {
            name: "\n".join([f"import functools, dataclasses, {', '.join(('base', *MODULES[:index]))}", *edited[name]])
            for index, name in enumerate(MODULES)
        }
        if (yield {"base": "\n".join(start), **files}):
            program = edited


def runs(files):
    """A quick look, so that edits build on programs that work."""
    modules = {}
    names = {"__import__": lambda name, *rest: modules.get(name) or __import__(name)}
    try:
        for name, source in files.items():
            modules[name] = type(os)(name)
            exec(
                source,
                vars(modules[name]).update(__builtins__=__builtins__ | names, __name__=__name__) or vars(modules[name]),
            )
    except Exception:
        return False
    return True


@pytest.mark.parametrize("seed", SEEDS)
async def test_random_edits_agree_with_a_fresh_interpreter(scene, seed):
    source, history = versions(seed), []
    files = next(source)
    while len(history) < EDITS:
        if (works := runs(files)) or len(history) % 5 == 4:
            history.append(files)
        files = source.send(works)
    (scene.folder / "versions.json").write_text(json.dumps(history))
    expected = map(json.loads, scene.fresh(SURVEY + ORACLE).splitlines())
    await scene.run(SURVEY)
    previous = None
    for files, fresh in zip(history, expected, strict=True):
        scene.write(**files)
        reply = await scene.agent.exec("import a, b, c; print(__import__('json').dumps(survey()))")
        changes = (difflib.ndiff((previous or files)[name].split("\n"), files[name].split("\n")) for name in MODULES)
        story = "\n".join(line for each in changes for line in each if line[0] != "?")
        assert reply.is_error == (fresh is None), f"{reply.text}\n{story}"
        if fresh is not None:
            *notes, found = reply.text.splitlines()
            assert json.loads(found) == fresh, f"{notes}\n{story}"
            assert not [each for each in notes if "pending" in each.lower()], story
            previous = files
