"""Each real host, set up by `repld install`, with the test as its model. One file, so that one host runs at a time."""

import json
import re
import sys
from pathlib import Path

import pytest

from harness import REPLD
from harness.hosts.sessions import SESSIONS, Claude, Codex, Copilot, OpenCode

pytestmark = pytest.mark.heavy
every_host = pytest.mark.parametrize("host", SESSIONS, ids=lambda host: host.name)

PICTURE = """
import io, os, PIL.Image
noise = PIL.Image.frombytes('L', (300, 300), os.urandom(90_000))
display(noise)
"""
JOB = """
import asyncio, os
async def job():
    while not os.path.exists('go'):
        await asyncio.sleep(0.02)
    return 'RES' + 'ULT'
defer(job(), 'LAB' + 'EL')
"""
HOOK = f"{sys.executable} {REPLD} wait"


def installed(host, sandbox, *options):
    session = host(sandbox)
    sandbox.repld("install", host.name, *options)
    return session


def task_id_in(prompt):
    return re.search(r"\bt[0-9a-f]{8}\b", prompt.news)[0]


@every_host
def test_a_session_from_install_to_removal(sandbox, host):
    sandbox.project.write(
        "gists/shop.py", '"""Shop."""\ndef _tool_order(n: int) -> str:\n    "Order."\n    return "mug" * n'
    )
    session = installed(host, sandbox)
    session.start_once()
    opening = session.connected().everything
    if host is Codex:  # its model has to look a tool up
        session.say(session.script("text(ALL_TOOLS.filter(tool => tool.name.includes('repld')))"))
        opening = session.next_prompt().news
    for essential in ("defer(", "confirm(", "browser.get(", "repld.help()", "take effect at once", "repld.restore("):
        assert opening.count(essential) == 1, essential

    assert "= 42" in session.exec("(answer := 6 * 7)").news
    assert sandbox.repld("exec", "answer").startswith("42\n")
    assert "mugmug" in session.call("order", n=2).news

    failure = session.exec(PICTURE + "notify('an event'); 1 / 0").news
    assert "division by zero" in failure and "[notify] an event" in failure and "zeroEvents:" not in failure
    assert re.search(r"/\S+\.png", failure)
    assert len(failure) < 5000 or host in (Claude, Codex)  # which pass the picture on as one

    task_id = task_id_in(session.exec(JOB))
    assert f"Still running: {task_id} (LABEL)" in session.call("wait", timeout=0).news
    session.say("Goodbye.")
    assert session.process.wait(30) == 0
    sandbox.until(lambda: not sandbox.running(f"{REPLD} "))
    assert json.loads(sandbox.repld("tasks", "-n", "0", "--json"))[0]["task_id"] == task_id

    sandbox.repld("install", host.name, "--remove")
    assert "repld.help(" not in session.start_once(**{"approves": False} if host is Codex else {}).everything
    assert not sandbox.running(f"{REPLD} ")


@every_host
def test_an_event_wakes_the_idle_model_and_the_hook_ends_with_the_host(sandbox, host):
    session = installed(host, sandbox, "--wake")
    session.start_lasting()
    session.connected()
    session.exec("import asyncio; defer(asyncio.sleep(600), 'server')")
    task_id = task_id_in(session.exec(JOB))
    session.say("I will wait.")
    sandbox.until(lambda: sandbox.running(HOOK))
    sandbox.project.write("go", "")
    wakeup = session.next_prompt().news
    assert f"repld has unread events: task_done {task_id}." in wakeup
    assert "RESULT" not in wakeup and "LABEL" not in wakeup

    # The event is still unread, and must not wake it again.
    session.say("Later.")
    sandbox.until(lambda: sandbox.running(HOOK))
    sandbox.repld("exec", "notify('INJECTED', kind='INJECTED')")
    wakeup = session.next_prompt().news
    assert "repld has unread events: notify." in wakeup and "INJECTED" not in wakeup
    assert "RESULT" in session.call("wait").news

    session.say("Done.")
    sandbox.until(lambda: sandbox.running(HOOK))
    session.kill()
    sandbox.until(lambda: not sandbox.running(f"{REPLD} "))


def test_a_cell_outlasts_the_shortest_timeout_of_any_host(sandbox):
    session = installed(OpenCode, sandbox)
    session.start_once()
    session.connected()
    task_id = task_id_in(session.exec(JOB.replace("defer(job(), 'LAB' + 'EL')", "await job()"), timeout=3600))
    sandbox.project.write("go", "")
    assert "RESULT" in session.call("get_task", task_id=task_id, wait=30).news


def test_a_completion_that_a_subagent_was_shown_is_named_to_its_parent(sandbox):
    session = installed(Claude, sandbox)
    session.start_once()
    session.connected()
    task_id = task_id_in(session.exec(JOB))
    session.use("Agent", description="help", prompt="Help.", subagent_type="general-purpose", run_in_background=False)
    sandbox.project.write("go", "")
    sandbox.repld("tasks", "wait", task_id)
    assert "RESULT" in session.exec("'from the subagent'").news
    session.say("Helped.")
    session.next_prompt()
    assert f"{task_id} (LABEL) done" in session.call("wait", timeout=0).news


def test_codex_runs_no_code_unasked_and_its_sandbox_is_explained(sandbox):
    sandbox.project.write("repld_init.py", "open('ran', 'w').close()")
    session = installed(Codex, sandbox)
    session.start_once("--sandbox=read-only", approves=False)
    assert "approval" in session.exec("1").news
    assert "No kernel is running" in session.call("wait", timeout=0).news
    command = json.dumps({"cmd": f"{REPLD} exec 1", "login": False})
    session.say(session.script(f"text((await tools.exec_command({command})).output)"))
    assert "use repld's MCP tools" in session.next_prompt().news
    assert sandbox.project.kernels() == [] and not (sandbox.project.path / "ran").exists()


def test_copilot_keeps_a_bridge_that_answers_its_probe_late(sandbox):
    session = Copilot(sandbox)
    # The bridge starts only when the host has given up on its probe, and has sent the handshake too.
    late = f'read -r probe; read -r hello; {{ printf "%s\\n" "$probe" "$hello"; cat; }} | {REPLD} bridge --no-channels'
    server = {"type": "local", "command": "sh", "args": ["-c", late], "tools": ["*"]}
    sandbox.write(".copilot/mcp-config.json", {"mcpServers": {"repld": server}})
    session.start_once()
    session.connected()
    assert "_1 = 42" in session.exec("6 * 7").news


# Those that ask for what repld does not offer: prompts, logging, completion, sampling, elicitation, subscriptions,
# audio, embedded resources, and resources under the suite's own addresses.
NOT_OFFERED = """
completion-complete elicitation-sep1034-defaults elicitation-sep1330-enums logging-set-level
prompts-get-embedded-resource prompts-get-simple prompts-get-with-args prompts-get-with-image prompts-list
resources-read-binary resources-read-text
resources-subscribe resources-templates-read resources-unsubscribe tools-call-audio tools-call-elicitation
tools-call-embedded-resource tools-call-mixed-content tools-call-sampling tools-call-with-logging
"""
SUITES_TOOLS = '''
"""The tools that the suite calls."""
import time, PIL.Image, repld

def _tool_test_simple_text() -> str:
    return "Some text."

def _tool_test_image_content() -> None:
    repld.display(PIL.Image.new("L", (1, 1)))

def _tool_test_error_handling() -> str:
    raise ValueError("on purpose")

def _tool_test_tool_with_progress() -> None:
    time.sleep(7)
'''


def test_the_official_conformance_suite(sandbox):
    sandbox.project.write("gists/suite.py", SUITES_TOOLS)
    baseline = sandbox.project.write("baseline.yml", json.dumps({"server": NOT_OFFERED.split()}))
    sandbox.start(sys.executable, Path(__file__).with_name("http_bridge.py"), 8000)
    sandbox.until(lambda: "Uvicorn running" in sandbox.screen())
    report = sandbox.run("conformance", "server", "--url", "http://127.0.0.1:8000/mcp", "--expected-failures", baseline)
    assert len(re.findall(r"^✓ [\w-]+: \d+ passed, 0 failed", report, re.MULTILINE)) == 10, report
