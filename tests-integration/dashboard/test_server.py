"""The command and its HTTP surface, with no browser."""

import json
import shutil
import signal
import socket
import stat
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from harness import eventually, is_alive
from harness.dashboard import Dashboard
from harness.project import PATIENCE

PICTURE = r"""
class Picture:
    def _repr_png_(self):
        return b"\x89PNG a picture"
"""


async def test_a_task_serves_only_its_own_pictures_and_names_what_is_gone(run, dashboard):
    owner = await run(PICTURE + "Picture()")
    [path] = owner["images"]
    forger = await run(f"print('[picture: {path}]')")
    name = Path(path).name
    response = dashboard.request(f"/api/tasks/{owner['task_id']}/pictures/{name}")
    assert (response.content, response.getheader("Content-Type")) == (b"\x89PNG a picture", "image/png")
    for task, wanted in ((forger, name), (owner, Path(owner["spill_path"]).name), (owner, path.replace("/", "%2F"))):
        assert dashboard.request(f"/api/tasks/{task['task_id']}/pictures/{wanted}").status == 404
    output = json.loads(dashboard.request(f"/api/tasks/{forger['task_id']}/output").content)
    assert [part["kind"] for part in output["parts"]] == ["printed"]
    Path(path).unlink()
    assert b"no longer kept" in dashboard.request(f"/api/tasks/{owner['task_id']}/pictures/{name}").content

    task = await run("print('so far'); 1 / 0")
    Path(task["spill_path"]).unlink()
    gone, error = json.loads(dashboard.request(f"/api/tasks/{task['task_id']}/output").content)["parts"]
    assert "no longer kept" in gone["text"]
    assert error == {"kind": "error", "text": "ZeroDivisionError: division by zero"}


async def test_it_misses_no_record_when_its_folder_is_deleted_or_it_lags(run, dashboard, project):
    def sources():
        entries = dashboard.changes(panel="kernel", timeline="cells")["timeline"]["entries"]
        return [entry["code"] for entry in entries if "task" in entry]

    await run("'before'")
    await eventually(lambda: sources() == ["'before'"])
    project.cli("stop", check=0)
    shutil.rmtree(project.runtime / "repld")
    project.cli("exec", "'after'", check=0)
    await eventually(lambda: sources() == ["'before'", "'after'"])

    dashboard.changes(panel="kernel")
    dashboard.process.send_signal(signal.SIGSTOP)
    await run("for n in range(400): notify(f'{n} ' + 'x' * 7000)")
    dashboard.process.send_signal(signal.SIGCONT)

    def events():
        window = dashboard.changes(panel="kernel", timeline="events", search="xxx")["timeline"]
        return window["earlier"] + len(window["order"])

    await eventually(lambda: events() == 400)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
async def test_a_signal_ends_it_quietly_even_in_mid_poll_and_spares_the_kernel(run, project, ending):
    # A suite that was started in the background would pass on its ignored SIGINT.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    dashboard = Dashboard(project, "--print")
    signal.signal(signal.SIGINT, previous)
    with socket.create_connection(("127.0.0.1", dashboard.port)) as poll:
        headers = f"Host: 127.0.0.1:{dashboard.port}\r\nAuthorization: Bearer {dashboard.token}"
        poll.sendall(f"GET /api/changes HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        dashboard.changes(panel="kernel")
        dashboard.process.send_signal(ending)
        assert dashboard.process.wait(PATIENCE) == 128 + ending
        assert poll.recv(100) == b""
    assert dashboard.close() == "The link is private to you, and lasts until Ctrl-C.\n"
    assert is_alive(project.kernels()[0]["pid"])


async def test_the_browser_gets_a_private_file_and_no_token_on_its_command_line(project):
    seen = project.path / "arguments"
    fake = project.write("browser.py", f"import sys; open({str(seen)!r}, 'w').write(sys.argv[1])")
    # The fake is the only browser that can be found.
    project.env = {name: project.env[name] for name in ("HOME", "XDG_RUNTIME_DIR")}
    project.env |= {"BROWSER": f"{sys.executable} {fake} %s", "PATH": ""}
    with Dashboard(project, "--kernel", "main") as dashboard:
        assert "kernel=" not in dashboard.link
        address = await eventually(lambda: seen.exists() and seen.read_text())
        opener = Path(unquote(urlsplit(address).path))
        assert dashboard.token not in address and dashboard.link in opener.read_text()
        assert stat.S_IMODE(opener.stat().st_mode) == 0o600
        dashboard.process.terminate()
        dashboard.process.wait(PATIENCE)
        assert not opener.exists()
