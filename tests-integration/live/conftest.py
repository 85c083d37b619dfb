import ast
import itertools
import re
import shutil
import subprocess
import sys
from textwrap import dedent

import pytest

_numbers = itertools.count()
_EDIT = re.compile("«(.*?)¦(.*?)»", re.DOTALL)


class Scene:
    """A folder of modules on the path of a kernel that many tests share."""

    def __init__(self, agent):
        self.agent = agent
        self.name = f"scene{next(_numbers)}"
        self.folder = agent.project.path / self.name
        self.folder.mkdir()
        self._files = {}

    async def open(self):
        await self.agent.run(f"""
            import sys
            sys.dont_write_bytecode = False
            for name, module in list(sys.modules.items()):
                if "/scene" in str(getattr(module, "__file__", "")): del sys.modules[name]
            sys.path[:] = [{str(self.folder)!r}, *(each for each in sys.path if "/scene" not in each)]
            for name in [each for each in globals() if each[0] != "_"]: del globals()[name]
        """)
        return self

    def write(self, **files):
        """Save the first version of each file."""
        self._files = {(name if "." in name else f"{name}.py"): dedent(text) for name, text in files.items()}
        self._save(r"\1")

    def edit(self):
        self._save(r"\2")

    def undo(self):
        self._save(r"\1")

    def _save(self, side):
        for name, text in self._files.items():
            path, source = self.folder / name, _EDIT.sub(side, text)
            path.parent.mkdir(parents=True, exist_ok=True)
            if not source.strip():
                path.unlink(missing_ok=True)
            elif not path.exists() or path.read_text() != source:
                path.write_text(source)

    async def run(self, code, **options):
        """The lines of a cell's reply, with paths relative to the scene."""
        return (await self.agent.run(code, **options)).replace(f"{self.name}/", "").splitlines()

    async def show(self, expression):
        """The notes in the reply, and the expression's value."""
        *notes, value = await self.run(f"print(repr(({expression})))")
        return notes, ast.literal_eval(value)

    def fresh(self, code):
        """What a new interpreter prints."""
        python = self.agent.project.env.get("REPLD_PYTHON", sys.executable)
        for cache in list(self.folder.rglob("__pycache__")):
            shutil.rmtree(cache)
        done = subprocess.run([python, "-SB", "-c", code], cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.replace(f"{self.name}/", "").strip()


@pytest.fixture
async def scene(shared_agent):
    return await Scene(shared_agent).open()
