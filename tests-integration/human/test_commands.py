import json
import os
import signal

from harness import eventually
from repld_cli.commands import COMMANDS


def test_looking_starts_no_kernel(project):
    assert "`repld start` starts one" in project.cli("status", check=1).stdout
    assert json.loads(project.cli("status", "--json").stdout)["state"] == "stopped"
    for command, said in (("log", "Nothing has happened yet.\n"), ("tasks", "No tasks.\n")):
        assert project.cli(command, check=0).stdout == said
    assert project.cli("gate", "--json", check=0).stdout == "[]\n"
    assert project.kernels() == []


def test_status_shows_this_kernel_and_the_others_and_stop_all_ends_them(project):
    other = project.sibling("other é")
    assert "Started a kernel" in other.cli(check=0).stdout, "with no terminal, `repld` is `repld start`"
    project.cli(
        "exec", "kept = 42; defer(confirm('Ship it?'), 'shipping'); await __import__('asyncio').sleep(0.01)", check=0
    )
    here, others = project.cli("status", check=0).stdout.split("Your other kernels")
    assert "shipping" in here and "Ship it?" in here and str(other.path) in others
    status = json.loads(project.cli("status", "--json", check=0).stdout)
    assert (status["cells"], [each["project"] for each in status["others"]]) == (1, [str(other.path)])
    assert project.cli("stop", "--all", cwd="/", check=0).stdout.count("Stopped") == 2
    assert project.kernels() == []
    assert project.cli("exec", "repld.restore(); kept", check=0).stdout == "42\n"


async def test_a_frozen_kernel_hides_no_other_kernels_gate(project, spawn, next_gate):
    frozen = project.sibling("frozen")
    pid = int(frozen.cli("exec", "__import__('os').getpid()").stdout)
    asking = spawn("exec", "await confirm('?')")
    gate = await next_gate(project)
    os.kill(pid, signal.SIGSTOP)
    status = spawn("status", on=frozen)
    project.cli("gate", "answer", gate["gate_id"], "n", check=0)
    assert asking.stdout.read() == "False\n"
    assert status.stdout.read().startswith("Frozen") and status.wait() == 1


def test_the_ids_that_tasks_prints_can_be_waited_for_and_cancelled(project, spawn):
    project.cli("exec", "import threading; go = threading.Event(); defer(lambda: go.wait() and 5, 'job')", check=0)
    project.cli("exec", "every(60, 'poll')(lambda: None)", check=0)
    ids = {line.split()[-1]: line.split()[0] for line in project.cli("tasks", "-n", "0").stdout.splitlines()}
    assert "still running" in project.cli("tasks", "wait", "--timeout", "0", check=1).stderr
    waiting = spawn("tasks", "wait", ids["job"])
    project.cli("exec", "go.set()", check=0)
    assert (waiting.stdout.read(), waiting.wait()) == ("5\n", 0)
    assert json.loads(project.cli("tasks", "wait", ids["job"], "--json").stdout)["value"] == "5"
    assert "Stopped" in project.cli("tasks", "cancel", ids["poll"], check=0).stdout
    assert "already ended" in project.cli("tasks", "cancel", ids["job"], check=1).stdout
    assert "no task 'nope'" in project.cli("tasks", "wait", "nope", check=1).stderr


async def test_log_and_tasks_tell_of_a_crash_that_nobody_saw(project):
    project.cli("exec", "print('first')", check=0)
    project.cli("exec", "notify('built', env='prod'); defer(ask('?'), 'job');", check=0)
    os.kill(project.kernels()[0]["pid"], signal.SIGKILL)
    await eventually(lambda: "crashed" in project.cli("status").stdout)
    log = project.cli("log", check=0).stdout
    for part in (">>> print('first')\nfirst\n", "env=prod  built", "deferred job", "killed by SIGKILL"):
        assert part in log
    assert "lost" in project.cli("tasks", check=0).stdout
    assert project.cli("log", "-n", "1").stdout.startswith("● kernel_crashed")
    project.cli("log", "-n", "-1", check=2)


def test_log_follows_across_a_restart(project, spawn):
    project.cli("exec", "print('old')", check=0)
    text, records = spawn("log", "-f"), spawn("log", "-f", "--json")
    assert "old\n" in iter(text.stdout.readline, "")
    project.cli("restart", check=0)
    project.cli("exec", "@every(60)\ndef tick(): print('from a ticker')", check=0)
    assert "from a ticker\n" in iter(text.stdout.readline, "")
    seen = []
    for record in map(json.loads, records.stdout):
        seen.append(record["seq"])
        if record.get("task", {}).get("kind") == "every":
            break
    written = [json.loads(line)["seq"] for line in project.cli("log", "--json", check=0).stdout.splitlines()]
    assert seen == written[: written.index(record["seq"]) + 1] and seen[0] == 1


async def test_help_and_the_resource_are_the_same_page(project, agent):
    page = project.cli("help", "cli", check=0).stdout
    assert page == await agent.resource("repld://docs/cli")
    assert [name for name in COMMANDS if f"`repld {name}" not in page] == []
    assert "gates" in project.cli("help", check=0).stdout
    assert "The topics are" in project.cli("help", "../README", check=1).stderr


def test_a_command_that_serves_every_kernel_refuses_to_be_given_one(project):
    for command in ("bridge", "install", "wait"):
        assert "--kernel does not apply" in project.cli("--kernel", "trial", command, check=2).stderr
