import base64
import json
import re
import subprocess
import sys

PICTURE = "class Picture:\n    def _repr_png_(self): return b'\\x89PNG data'"


def test_a_script_that_needs_a_kernel_runs_in_one(project):
    project.cli("exec", "no_display(await ask('?', default='quiet', timeout=0))", check=0)
    project.cli("exec", "print(_1)", check=0)
    project.cli("log", "--export", "out.py", check=0)
    script = (project.path / "out.py").read_text()
    project.cli("restart", check=0)
    assert project.cli("exec", input=script, check=0).stdout == "quiet\n"


def test_the_notebook_has_outputs_and_pictures_in_order(project):
    project.cli("exec", f"{PICTURE}\nprint('one'); display(Picture()); print('two'); Picture()", check=0)
    project.cli("restart", check=0)
    project.cli("exec", "print('\\x1b[31mred'); {}['k']", check=1)
    project.cli("exec", "6 * 7", check=0)
    project.cli("log", "--export", "out.ipynb", check=0)
    _, drawn, restart, _, failed, answer = json.loads((project.path / "out.ipynb").read_text())["cells"]
    picture = {"image/png": base64.b64encode(b"\x89PNG data").decode()}
    assert [each.get("data") or each["text"] for each in drawn["outputs"]] == [["one\n"], picture, ["two\n"], picture]
    assert restart["cell_type"] == "markdown"
    assert (failed["outputs"][0]["text"], failed["outputs"][1]["ename"]) == (["red\n"], "KeyError")
    assert (answer["source"], answer["outputs"][0]["data"]) == (["6 * 7"], {"text/plain": ["42"]})


def test_export_refuses_what_would_lose_or_mean_nothing(project):
    assert "no cells" in project.cli("log", "--export", "out.py", check=1).stderr
    project.cli("exec", "first = 1", check=0)
    project.cli("exec", "second = 2  # kept", check=0)
    mine = project.write("mine.py", "precious")
    assert "--force" in project.cli("log", "--export", "mine.py", check=1).stderr and mine.read_text() == "precious"
    project.cli("log", "--export", "mine.py", "--force", "-n", "1", check=0)
    assert "second = 2  # kept" in mine.read_text() and "first" not in mine.read_text()
    assert "Cannot write" in project.cli("log", "--export", "missing/out.py", check=1).stderr
    project.cli("log", "--export", "out.txt", check=2)


def run_script(project, *options, **variables):
    """In a session of its own, so that it has no terminal at which to ask."""
    command = [sys.executable, *options, project.path / "out.py"]
    detached = {"stdin": subprocess.DEVNULL, "start_new_session": True}
    return subprocess.run(command, env=project.env | variables, capture_output=True, text=True, **detached)


def test_an_export_holds_no_secret_and_gives_the_same_results_once_it_has_them(project):
    key, token = "sk-proj-Ab3dEf6hIj9kLm2nOp5qRs8tUv1wXy4z", "ghp_16C7e42F292c6912E7710c838347Ae178B4a"
    project.env["SHOP_TOKEN"] = "q8Zr4LmN2vXc7TyB"
    for code in (
        "import os\nsize = len('swordfish')",
        f"key = {key!r}  # once {token}\npassword = 'swordfish'; raw = {{'secret': b'bytes-9'}}",
        "host = 'db'; dsn = f'postgres://me:Tr0ub4dor3x@{host}/shop'",
        "class Page:\n    def _repr_html_(self): return key\nprint(dsn, os.environ['SHOP_TOKEN']); Page()",
        "1 / 0; api_key = 'never-run-77'",
        "raise KeyError(key)",
        "def f():\n    'Pass it ftp://me:In-d0cs-only@host.'\nf()",
        "print('=', size, key[::-1], password.upper(), dsn.upper(), raw['secret'].hex())",
    ):
        said = project.cli("exec", code).stdout
    told = project.cli("log", "--export", "out.py", check=0).stderr
    project.cli("log", "--export", "out.ipynb", check=0)
    written = told + (project.path / "out.py").read_text() + (project.path / "out.ipynb").read_text()
    secrets = ["swordfish", key, "bytes-9", "Tr0ub4dor3x"]
    assert [each for each in (*secrets, token, "q8Zr4", "never-run", "In-d0cs") if each in written] == []
    assert "postgres://me:" in written

    assert "EOFError" in run_script(project).stderr
    names = dict.fromkeys(re.findall(r"takes a secret from \$(\w+)", told))
    assert run_script(project, **dict(zip(names, secrets, strict=True))).stdout.endswith(said)
    project.cli("log", "--export", "out.py", "--force", "--with-secrets", check=0)
    assert run_script(project).stdout.endswith(said)


def test_a_script_has_the_env_files_variables_or_does_not_run(project):
    project.write("pyproject.toml", '[tool.repld]\nenv-file = ".env"')
    project.write(".env", "\ufeffREGION=Tromsø")
    project.cli("exec", "import os; print(os.environ.get('REGION', 'the default'))", check=0)
    assert "python-dotenv" in project.cli("log", "--export", "out.py", check=0).stderr
    assert run_script(project).stdout == "Tromsø\n"
    without_packages = run_script(project, "-S")
    assert without_packages.stdout == "" and "Set REGION" in without_packages.stderr
    assert run_script(project, "-S", REGION="Oslo").stdout == "Oslo\n"


def test_a_cell_means_in_the_script_what_it_meant_in_the_kernel(project):
    for code in (
        "import asyncio, decimal\nclass Early:\n    x: int\nraise ValueError('a\\rprint(666)')",
        "from __future__ import annotations\nawait asyncio.sleep(0); decimal.setcontext(decimal.Context(prec=3))",
        "await asyncio.sleep(0); exec('made = 5')\nclass Late:\n    y: Unknown",
        "print(made, decimal.Decimal(1) / 3, Early.__annotations__, Late.__annotations__)",
    ):
        said = project.cli("exec", code).stdout
    project.cli("log", "--export", "out.py", check=0)
    assert run_script(project, "-S").stdout == said == "5 0.333 {'x': <class 'int'>} {'y': 'Unknown'}\n"
