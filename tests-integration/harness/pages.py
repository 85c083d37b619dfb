"""Runs the Python fences of a Markdown page, in order.

A plain fence is a cell. One marked `file=PATH` is written to the project, and one marked `script` is a program.
"""

import asyncio
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE
from textwrap import dedent

from harness.project import PATIENCE

ROOT = Path(__file__).parents[2]
_FENCE = re.compile(r"^(?P<mark> *`{3,})(?P<language>\w*) *(?P<role>.*)\n(?P<code>(?:.*\n)*?)(?P=mark)$", re.MULTILINE)


@dataclass(frozen=True)
class Fence:
    place: str
    role: str
    code: str


def fences(page, language="python"):
    text = page.read_text(encoding="utf-8")
    return [
        Fence(f"{page.name}:{len(text[: match.end('mark')].splitlines())}", match["role"], dedent(match["code"]))
        for match in _FENCE.finditer(text)
        if match["language"] == language
    ]


async def run_program(project, *command):
    """The output of a program that must succeed."""
    process = await asyncio.create_subprocess_exec(
        *command, cwd=project.path, env=project.env, stdin=DEVNULL, stdout=PIPE, stderr=PIPE
    )
    try:
        output, errors = await asyncio.wait_for(process.communicate(), 3 * PATIENCE)
    finally:
        if process.returncode is None:
            process.kill()
    assert process.returncode == 0, f"{command} failed:\n{output.decode()}{errors.decode()}"
    return output.decode()


async def run_page(page, project, agent=None, python=sys.executable):
    """Each cell's reply and each script's output. All of them must succeed."""
    results = []
    for fence in fences(page):
        if fence.role.startswith("file="):
            project.write(fence.role.removeprefix("file="), fence.code)
        elif fence.role == "script":
            script = project.write(re.sub(r"\W", "_", fence.place) + ".py", fence.code)
            results.append(await run_program(project, python, script))
        else:
            assert not fence.role, f"{fence.place}: unknown kind of fence {fence.role!r}"
            reply = await agent.exec(fence.code, timeout=3 * PATIENCE)
            assert reply.meta.get("done") and not reply.is_error, f"{fence.place}: {reply.text}"
            results.append(reply)
    return results
