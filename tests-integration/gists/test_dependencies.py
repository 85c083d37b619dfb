"""`__repld_deps__`, with real installs by uv from wheels that the tests build."""

import shlex
import subprocess
import zipfile
from pathlib import Path

import pytest

from harness import eventually
from repld_kernel.client import Client
from repld_kernel.client.aio import AsyncioConnection
from repld_kernel.protocol.gists import ListMissingDependencies


def files_of(name, version, *metadata):
    info = f"{name}-{version}.dist-info"
    return {
        f"{name}.py": f"VERSION = {version!r}",
        f"{info}/METADATA": "\n".join(["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", *metadata, ""]),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/RECORD": "",
    }


def build_wheel(project, name, version, files=None):
    path = project.sandbox / "wheels" / f"{name}-{version}-py3-none-any.whl"
    path.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w") as wheel:
        for member, text in (files or files_of(name, version)).items():
            wheel.writestr(member, text)
    return path


def run_in_shell(project, command):
    offline = {"UV_OFFLINE": "1", "UV_FIND_LINKS": str(project.sandbox / "wheels")}
    env = project.env | offline
    done = subprocess.run(command, shell=True, cwd=project.path, env=env, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr


@pytest.fixture
async def report(kernel, monkeypatch):
    """Asks as the pane does."""
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(kernel.project.runtime))
    client = Client(str(kernel.project.path), "pane", connection=AsyncioConnection)
    yield lambda: client.request(ListMissingDependencies(), patience=30)
    client.close()


async def test_the_printed_command_makes_the_import_work(kernel, gist, report):
    build_wheel(kernel.project, "tidepool", "1.5")
    gist("tides", '__repld_deps__ = ["tidepool>=1,<2"]\nimport tidepool')
    gist("waves", '__repld_deps__ = ["tidepool>=1,<2"]\ndef _tool_wave():\n    import tidepool\n    return "wave"')
    command = (await kernel.push("tidepool", kind="gist_deps")).content.splitlines()[-1]
    for failed in (await kernel.exec("import tides"), await kernel.call("wave")):
        assert failed.is_error and "ModuleNotFoundError" in failed.text and failed.text.count(command) == 1
    missing = await report()
    target = Path(missing["target"])
    assert missing["missing"] == [{"requirement": "tidepool<2,>=1", "gists": ["tides", "waves"]}]
    assert missing["command"] == shlex.split(command)
    version = await kernel.value("'py%d.%d' % __import__('sys').version_info[:2]")
    assert target == kernel.project.home / ".local/share/repld/deps" / version and not target.exists()

    kernel.project.write("uv.toml", "constraint-dependencies = ['tidepool<1']")  # not the shared folder's concern
    run_in_shell(kernel.project, command)
    assert await kernel.run("import tides; print(tides.tidepool.VERSION)") == "1.5"
    assert (await kernel.call("wave")).text == "wave"
    assert await kernel.value("__import__('sys').path[-1]") == str(target)
    assert (await report())["command"] == []


async def test_a_kernel_checks_at_boot_against_its_own_interpreter(project, connect):
    packages = project.make_venv()
    present = files_of("present", "2.0", "Provides-Extra: fast", "Requires-Dist: turbo; extra == 'fast'")
    for name, text in (present | files_of("dated", "1.0")).items():
        project.write(packages / name, text)
    python = f"{project.path}/.venv/bin/python"
    target = project.home / ".local/share/repld/deps" / packages.parent.name.replace("python", "py")
    shared = files_of("outer", "1", "Requires-Dist: inner") | files_of("inner", "1", "Requires-Dist: present>=3")
    for name, text in (shared | files_of("partial", "1", "Requires-Dist: gone")).items():
        project.write(target / name, text)
    needs = ["Present>=2", "present[fast]", "dated>=2", "pydantic", "never; python_version < '3'", "--index-url=x"]
    project.write("gists/sample.py", f"__repld_deps__ = {[*needs, 'outer', 'partial']}")
    agent = await connect()
    await agent.run("pass")
    *told, command = (await agent.push(kind="gist_deps")).content.splitlines()
    arguments = ["--python", python, "--target", str(target), "present[fast]", "pydantic", "partial"]
    assert shlex.split(command)[-7:] == arguments
    assert "'--index-url=x' is refused: an installer would read it as an option" in told[0]
    assert f"needs dated>=2, but 1.0 in {packages} comes first" in told[1]
    assert f"needs outer, and with it present>=3, but 2.0 in {packages} comes first" in told[2]
    assert await agent.value("'packaging' in __import__('sys').modules") is False


async def test_a_dot_installs_the_project_of_a_linked_gist_as_editable(kernel, report):
    other = kernel.project.sibling("the other's")
    other.write("src/engine.py", "POWER = 1")
    files = files_of("motor", "1.0") | {"motor.pth": f"{other.path}/src\n"}
    wheel = build_wheel(other, "motor", "1.0", files)
    backend = f"import shutil\ndef build_editable(folder, *_, **__):\n    shutil.copy({str(wheel)!r}, folder)\n"
    other.write("backend.py", f"{backend}    return {wheel.name!r}")
    system = "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']"
    other.write("pyproject.toml", f"[project]\nname = 'motor'\nversion = '1.0'\n{system}")
    linked = other.write("gists/drive.py", '__repld_deps__ = ["."]\nfrom engine import POWER')
    kernel.project.write("gists/.links", f'{{"drive": "{linked}"}}')
    command = (await kernel.push(kind="gist_deps")).content.splitlines()[-1]
    assert shlex.split(command)[-2:] == ["--editable", str(other.path)]
    run_in_shell(kernel.project, command)
    assert await kernel.run("import drive; print(drive.POWER)") == "1"
    assert (await report())["missing"] == []


async def test_a_path_needs_no_install(kernel, gist, report):
    gist("sample", '__repld_deps__ = ["path:./vendor"]\nfrom bundled import VALUE')
    assert f"{kernel.project.path}/vendor does not exist" in (await kernel.exec("import sample")).text
    await kernel.push("does not exist", kind="gist_deps")
    kernel.project.write("vendor/bundled.py", "VALUE = 1")

    async def settled():
        return "No gist lacks" in (await kernel.exec("pass")).digest

    await eventually(settled)
    assert await kernel.run("import sample, sys; print(sample.VALUE, sys.path[0])") == f"1 {kernel.project.path}/vendor"
    assert (await report())["problems"] == []


async def test_checking_runs_no_project_script_that_has_a_standard_modules_name(project, connect):
    for name in ("email", "csv", "random", "platform", "zipfile"):
        project.write(f"{name}.py", "open('ran', 'w')")
    project.write("gists/needy.py", '"""Needs a package."""\n__repld_deps__ = ["not-installed-anywhere>=1"]')
    agent = await connect()
    await agent.run("1")
    await agent.push("not-installed-anywhere", kind="gist_deps")
    assert not (project.path / "ran").exists()
