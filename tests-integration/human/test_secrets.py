"""Secret answers, and the project's env-file."""

from harness.terminal import Terminal

SECRET = "hunter2-ü/x"


def files_holding(project, text):
    files = (path for path in project.sandbox.rglob("*") if path.is_file())
    return [path.name for path in files if text.encode() in path.read_bytes()]


async def test_a_secret_reaches_the_code_and_nothing_else(kernel, next_gate):
    project = kernel.project
    task_id = await kernel.begin("token = await ask('Token?', secret=True, default='hunter' + '2-old')")
    gate = await next_gate(project)
    assert "ANSWER" not in (await kernel.push(kind="awaiting_human")).content
    assert "still open" in project.cli("gate", "answer", gate["gate_id"], check=1).stderr
    answered = project.cli("gate", "answer", gate["gate_id"], input=f"\ufeff{SECRET}\r\n", check=0)
    assert answered.stdout == f"Answered {gate['gate_id']}.\n"
    await kernel.finished(task_id)
    assert await kernel.value("[*map(ord, token)]") == [*map(ord, SECRET)]
    for code in (
        "token",
        "import sys, time\nfor each in token: sys.stdout.write(each); sys.stdout.flush(); time.sleep(0.01)",
        "import subprocess; subprocess.run(['echo', token]);",
        "raise KeyError(token)",
        "raise ValueError('x' * 390 + token)",
        "notify({'token': token}, about=token); defer(lambda: token, label=token); print(token)",
        "class Page:\n    def _repr_html_(self): return f'<b>{token}</b>'\nPage()",
        f"{SECRET!r}",
    ):
        assert "[a secret]" in (await kernel.exec(code)).text, code
    # A PyDLL keeps the GIL, so the kernel dies without having read this.
    dying = "print(token); import ctypes; libc, data = ctypes.PyDLL(None), b'from C ' + token.encode()"
    assert "from C [a secret]" in (await kernel.exec(f"{dying}; libc.write(2, data, len(data)); libc.abort()")).text
    project.cli("log", "--export", "out.ipynb", check=0)
    assert "hunter2" not in str(kernel.pushes)
    assert files_holding(project, "hunter2") == []


async def test_a_secret_is_typed_without_echo(project, open_pane, next_gate):
    pane = await open_pane(project)
    pane.enter("import getpass; len(getpass.getpass('Password?'))")
    await pane.shows("[a secret]")
    pane.type(SECRET)
    await pane.shows("answer> " + "*" * len(SECRET))
    pane.press("Enter")
    assert "hunter2" not in await pane.shows(f"_1 = {len(SECRET)}")

    pane.enter("len(await ask('Again?', secret=True))")
    terminal = Terminal(project, "gate", "answer", (await next_gate(project))["gate_id"])
    try:
        await terminal.shows("Again?")
        terminal.enter("hunter2")
        assert "hunter2" not in await terminal.shows("[exit 0]")
    finally:
        terminal.close()
    await pane.shows("_2 = 7")
    assert files_holding(project, "hunter2") == []


def test_the_env_file_adds_to_the_environment_and_a_bad_one_costs_no_kernel(project):
    project.write("pyproject.toml", '[tool.repld]\nenv-file = ".env"')
    assert ".env, the env-file" in project.cli("start").stderr
    lines = ["\ufeffFIRST=blåbær", "# comment", "KEPT=file", 'export URL="db://${KEPT}/x y"', "BARE"]
    (project.path / ".env").write_bytes("\r\n".join(lines).encode())
    project.env["KEPT"] = "shell"
    code = "import os; mark = 1; print(*map(os.environ.get, ('FIRST', 'KEPT', 'URL', 'BARE')), sep='|')"
    assert project.cli("exec", code, check=0).stdout == "blåbær|shell|db://shell/x y|None\n"
    project.write(".env", "A=1\n\nPASSWORD='hunter2")
    refusal = project.cli("restart").stderr
    assert "Line 3 of" in refusal and "hunter2" not in refusal
    assert project.cli("exec", "mark", check=0).stdout == "1\n"


def test_the_secrets_of_an_env_file_reach_the_code_and_nothing_else(project):
    project.write("pyproject.toml", '[tool.repld]\nenv-file = ".env"')
    project.write(".env", "API_TOKEN=hunter2-file\nDATABASE_URL=postgres://shop:hunter2%21@db/shop\nREGION=north")
    project.env["API_TOKEN"] = "hunter2-shell"
    code = """
        import os, subprocess, urllib.parse
        token = os.environ["API_TOKEN"]
        print(len(token), token, urllib.parse.unquote(os.environ["DATABASE_URL"]), os.environ["REGION"])
        subprocess.run("head -1 .env; env | grep -c hunter", shell=True);
    """
    assert project.cli("exec", code, check=0).stdout.splitlines() == [
        "13 [a secret] postgres://shop:[a secret]@db/shop north",
        "API_TOKEN=[a secret]",
        "2",
    ]
    project.cli("restart", check=0)
    assert files_holding(project, "hunter2") == [".env"]


def test_a_crash_leaves_no_secret_that_was_printed_letter_by_letter(project):
    code = """
        import os, sys
        from repld_kernel.known_secrets import remember
        remember(word := "hunter" + "2")
        for each in f"all of {word} and h": sys.stdout.write(each)
        os.abort()
    """
    assert "all of [a secret] and h" in project.cli("exec", code, check=1).stdout
    assert files_holding(project, "hunter2") == []
