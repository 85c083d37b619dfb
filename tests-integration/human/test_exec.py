import json
import signal
import subprocess
import sys

from harness import REPLD
from harness.terminal import bytes_on_terminal

HOLD = "import threading; go = threading.Event(); print('waiting'); go.wait(); print('released')"


def test_output_value_and_traceback_come_apart(project):
    assert project.cli("exec", "6 * 7", check=0).stdout == "42\n"
    assert project.cli("exec", "print('a', end='')", check=0).stdout == "a"
    assert project.cli("exec", "class A:\n  def __repr__(_): return ' x\\n y'\nA()").stdout == " x\n y\n"
    failed = project.cli("exec", "print('before'); 1 / 0", check=1)
    assert failed.stdout == "before\n"
    assert failed.stderr.startswith("Traceback") and failed.stderr.endswith("ZeroDivisionError: division by zero\n")
    assert "SyntaxError" in project.cli("exec", "1 +", check=1).stderr

    result = json.loads(project.cli("exec", "--json", "print('x' * 20_000); [1]", check=0).stdout)
    assert (result["output"], result["value"], result["state"]) == ("x" * 20_000 + "\n", "[1]", "done")
    result = json.loads(project.cli("exec", "--json", "{}['k']", check=1).stdout)
    assert (result["value"], result["error"]) == (None, "KeyError: 'k'") and "Traceback" in result["traceback"]


def test_replds_own_notes_stay_out_of_stdout(project):
    project.write("rates.py", "VAT = 19")
    project.cli("exec", "import rates", check=0)
    project.write("rates.py", "VAT = 210")
    result = project.cli("exec", "print(rates.VAT)", check=0)
    assert (result.stdout, result.stderr) == ("210\n", "reloaded rates.py\n")
    project.write("rates.py", "VAT = 7")
    result = json.loads(project.cli("exec", "--json", "print(rates.VAT)", check=0).stdout)
    assert (result["output"], result["notes"]) == ("7\n", ["reloaded rates.py"])
    result = project.cli("exec", "breakpoint()", check=1)
    assert result.stdout == "" and "Paused at" in result.stderr and "stays paused" in result.stderr


def test_a_script_on_stdin_reads_as_python_would_read_it(project):
    def run(script):
        return subprocess.run([REPLD, "exec"], input=script, cwd=project.path, env=project.env, capture_output=True)

    assert run("\ufeffword = 'café'\r\nprint(word)\r\n".encode()).stdout == "café\n".encode()
    assert run("# coding: latin-1\nprint('é')".encode("latin-1")).stdout == "é\n".encode()
    assert b"Save it as UTF-8" in run("print('é')".encode("latin-1")).stderr
    assert b"limit" in run(b"#" * 5_000_000).stderr


def test_a_pipe_gets_every_byte_or_the_command_fails(project):
    code = "import sys; sys.stdout.buffer.write(bytes(range(256)) * 20_000);"
    result = subprocess.run([REPLD, "exec", code], cwd=project.path, env=project.env, capture_output=True)
    assert result.returncode == 0 and result.stdout == bytes(range(256)) * 20_000

    with project.spawn("exec", "print('x' * 70_000_000)", stdout=subprocess.DEVNULL) as process:
        assert b"was not kept" in process.stderr.read()
    assert process.returncode == 1


def test_a_full_disk_costs_no_result_unannounced(project):
    project.cli("exec", "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, -1))", check=0)
    assert project.cli("exec", "6 * 7", check=0).stdout == "42\n"
    assert project.cli("exec", "print('hi'); 1", check=0).stdout == "hi\n1\n"
    result = json.loads(project.cli("exec", "--json", "print('hi'); 1", check=0).stdout)
    assert (result["output"], result["value"]) == ("hi\n", "1")
    assert "ZeroDivisionError" in project.cli("exec", "print('hi'); 1 / 0", check=1).stderr
    assert "was not kept" in project.cli("exec", "print('x' * 1_000_000)", check=1).stderr


def test_nothing_from_a_cell_drives_the_terminal(project):
    hostile = r"'\x1b]0;title\x07\x1b[2Ja\x9bb\x08\x1bPc'"
    code = f"print({hostile}); notify({hostile}, k={hostile}); await ask({hostile}, timeout=0.3)"
    sent = bytes_on_terminal(project, "exec", code)
    assert sent.startswith(rb"a\x9bb\x08\x1bPc" + b"\n")
    sent += bytes_on_terminal(project, "log", NO_COLOR="1") + bytes_on_terminal(project, "tasks", NO_COLOR="1")
    assert sent.decode().replace("\n", "").isprintable()
    assert b"\x1b[" in bytes_on_terminal(project, "log")
    assert "\x1b" not in project.cli("log").stdout


def test_a_carriage_return_redraws_output_but_hides_no_code_and_no_question(project):
    project.cli("exec", "first = 1\rawait confirm('Delete it all?\\rOK?', default=False, timeout=0)", check=0)
    log = project.cli("log", check=0).stdout
    assert ">>> first = 1\n... await" in log and "  Delete it all?\n  OK?\n" in log

    code = "import time\nfor step in ('10%', '\\r99%', '\\rdone'): print(step, end=''); time.sleep(0.1)"
    assert bytes_on_terminal(project, "exec", code).rpartition(b"\r\x1b[K")[2] == b"done\n"


def test_it_streams_and_waits_for_the_end(project, spawn):
    process = spawn("exec", HOLD)
    assert process.stdout.readline() == "waiting\n"
    project.cli("exec", "go.set()", check=0)
    assert (process.stdout.read(), process.wait()) == ("released\n", 0)


def test_ctrl_c_or_a_closed_pipe_cancels_the_cell(project, spawn):
    process = spawn("exec", HOLD)
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert "Cancelled" in process.stderr.read() and process.wait() == 130
    assert json.loads(project.cli("tasks", "--json").stdout)[-1]["state"] == "cancelled"

    process = spawn("exec", "import time\nwhile True: print('y'); time.sleep(0.01)")
    process.stdout.readline()
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 141)
    assert json.loads(project.cli("tasks", "--json").stdout)[-1]["state"] == "cancelled"


def test_a_crash_is_reported_after_the_last_output(project):
    result = project.cli("exec", "print('last words'); import os; os._exit(7)", check=1)
    assert result.stdout.startswith("last words\n") and "exit status 7" in result.stderr


def test_it_says_how_to_answer_its_gate(project, spawn):
    project.write("repld_init.py", "name = input('Name?')")
    process = spawn("exec", "print(name, await confirm('Sure?'))")
    for offered, answer in (("ANSWER\n", "Ada"), ("yes\n", "yes")):
        command = next(line for line in process.stderr if line.endswith(offered))
        project.cli(*command.split()[1:4], answer, check=0)
    assert process.stdout.read() == "Ada True\n"


def test_a_broken_init_file_is_reported_by_whatever_starts_the_kernel(project):
    project.write("repld_init.py", "raise KeyError('setting')")
    for command in (["exec", "1"], ["restart"]):
        assert "repld_init.py failed: KeyError" in project.cli(*command, check=0).stderr
    project.write("repld_init.py", "import os, time; time.sleep(0.2); os._exit(5)")
    assert "exit status 5" in project.cli("restart", check=1).stderr


def test_it_imports_nothing_heavy(project):
    project.cli("start", check=0)
    program = "import sys; from repld_cli.main import main; main(['exec', '1;']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=project.path, env=project.env, text=True)
    heavy = {"asyncio", "pathlib", "dataclasses", "shutil", "inspect", "rich", "prompt_toolkit", "mcp", "subprocess"}
    assert "repld_cli.relay" in loaded and not heavy.intersection(loaded.split())
