import json
import os
import re
import subprocess

import pytest

from harness import REPLD
from harness.pages import ROOT, fences
from repld_kernel.client import Client, run_blocking
from repld_kernel.errors import RepldError
from repld_kernel.protocol.requests import AnswerGate


async def ask(kernel, code):
    """Start a cell, and return its task's id and its gate's."""
    task_id = await kernel.begin(code, at="waiting for a human")
    return task_id, (await kernel.push(kind="awaiting_human", task_id=task_id)).meta["gate_id"]


def gate_records(project):
    records = map(json.loads, project.cli("log", "--json", check=0).stdout.splitlines())
    return [record["gate"] for record in records if record["type"] == "gate"]


async def test_the_pushed_command_answers_from_any_folder_and_only_once(kernel):
    task_id, gate_id = await ask(kernel, "await confirm('Deploy?')")
    push = await kernel.push(gate_id=gate_id)
    assert "Deploy?" in push.content and "pass this on to your human" in push.content
    assert f"{gate_id} {kernel.project.path}\n  Deploy?" in kernel.project.cli("gate", cwd="/", check=0).stdout
    command = re.search(r".*repld'? gate answer .*", push.content)[0]
    terminal = kernel.project.env | {"PATH": os.defpath}  # as after `uvx`, which leaves no repld on the PATH
    answered = subprocess.check_output(command, shell=True, cwd="/", env=terminal, text=True)
    assert answered == f"Answered {gate_id}: yes\n"
    assert (await kernel.finished(task_id))["text"].strip() == "_1 = True"
    assert (
        "was answered with `repld gate answer`" in kernel.project.cli("gate", "answer", gate_id, "no", check=1).stderr
    )
    assert gate_records(kernel.project)[-1].items() >= {"surface": "command", "answer": True}.items()


async def test_a_wrong_answer_is_refused_and_the_gate_stays_open(kernel):
    task_id, gate_id = await ask(kernel, "await choose('Where?', ['dev', 'Prod'])")
    assert "1) dev, 2) Prod" in kernel.project.cli("gate", "answer", gate_id, "3", check=1).stderr
    kernel.project.cli("gate", "answer", gate_id, check=2)
    assert "no gate 'g0'" in kernel.project.cli("gate", "answer", "g0", "1", check=1).stderr
    kernel.project.cli("gate", "answer", gate_id, "pROD", check=0)
    assert (await kernel.finished(task_id))["text"].strip() == "_1 = 'Prod'"


async def test_everything_after_the_id_is_the_answer(kernel):
    for words in (["--", "--help", "--p", "-h", "é"], ["--project", "x", "--json", "--version"]):
        task_id, gate_id = await ask(kernel, "print(await ask('Flags?'))")
        kernel.project.cli("gate", "answer", gate_id, *words, check=0)
        assert (await kernel.finished(task_id))["text"].strip() == " ".join(words)


async def test_a_timeout_gives_the_default_or_raises(kernel):
    assert await kernel.run("await confirm('?', default=False, timeout=0.01)") == "_1 = False"
    assert await kernel.run("await ask('?', default='', timeout=0)") == "_2 = ''"
    assert (
        "TimeoutError: Nobody answered in time: Which?"
        in (await kernel.exec("await choose('Which?', ['a'], timeout=0)")).text
    )
    assert kernel.project.cli("gate", check=0).stdout == "No question is waiting.\n"


async def test_input_is_a_gate_and_a_cancel_withdraws_any_gate(kernel):
    await kernel.run("import asyncio")
    for code in (
        "input('Name? ')",
        "await asyncio.sleep(0); input()",
        "await asyncio.to_thread(input)",
        "asyncio.run(ask('Name?'))",
        "(await asyncio.gather(ask('Name?')))[0]",
    ):
        task_id, gate_id = await ask(kernel, code)
        kernel.project.cli("gate", "answer", gate_id, "Ada", check=0)
        assert (await kernel.finished(task_id))["text"].strip().endswith("= 'Ada'"), code
        task_id, gate_id = await ask(kernel, code)
        assert (await kernel.cancel(task_id))["cancelled"], code
        assert "was withdrawn" in kernel.project.cli("gate", "answer", gate_id, "Ada", check=1).stderr


async def test_a_gate_without_await_takes_no_branch(kernel):
    for test in ("confirm('?')", "not confirm('?')", "ask('?') != 'no'", "choose('?', ['a']) in ['a']", "f'{ask(1)}'"):
        reply = await kernel.exec(f"if {test}: taken = True\nelse: taken = False")
        assert reply.is_error and "Write `await" in reply.text, test
    assert await kernel.value("'taken' in globals()") is False


async def test_neither_the_agent_nor_the_kernels_children_can_answer(kernel, monkeypatch):
    task_id, gate_id = await ask(kernel, "await confirm('Delete?')")
    command = [REPLD, "gate", "answer", gate_id, "yes"]
    assert "a process that it started" in await kernel.run(f"import subprocess; subprocess.run({command});")
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(kernel.project.runtime))
    client = Client(str(kernel.project.path), "agent")
    with pytest.raises(RepldError, match="Only a human"):
        run_blocking(client.request(AnswerGate(gate_id=gate_id, answer="yes")))
    client.close()
    assert not (await kernel.task(task_id))["done"]


async def test_bad_questions_are_refused(kernel):
    for code, error in (
        ("await choose('?', 'abc')", "a list of one or more options"),
        ("await choose('?', ['a'], default='b')", "not one of the options"),
        ("await confirm('?', default='no')", "True or False"),
        ("await confirm('?', timeout=-1)", "zero or more"),
        ("await confirm('?', tab='main')", "needs a browser tab"),
        ("await ask('?' * 100_001)", "over the limit"),
        ("await __import__('asyncio').gather(*(ask(n) for n in range(1001)))", "1,000 questions are open"),
    ):
        assert error in (await kernel.exec(code)).text


async def test_a_gate_ends_with_its_kernel(kernel):
    _, gate_id = await ask(kernel, "await confirm('Still there?')")
    kernel.project.cli("stop", check=0)
    assert "is closed" in kernel.project.cli("gate", "answer", gate_id, "yes", check=1).stderr
    assert kernel.project.kernels() == []


async def test_the_manuals_example_runs(kernel, next_gate):
    _, example = fences(ROOT / "docs/gates.md", "text")
    task_id = await kernel.begin(example.code)
    for answer in ("y", "2", "ship it"):
        kernel.project.cli("gate", "answer", (await next_gate(kernel.project))["gate_id"], answer, check=0)
    assert (await kernel.finished(task_id))["text"].strip() == "production ship it"
