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


def test_the_api_needs_the_token_the_host_and_the_origin(project, dashboard):
    for method, path in (
        ("GET", "/api/changes?panel=kernel"),
        ("GET", "/%61pi/changes?panel=kernel"),
        ("GET", "/api/tasks/t1/output"),
        ("GET", "/api/tasks/t1/pictures/1.png"),
        ("POST", "/api/tasks/t1/cancel"),
        ("POST", "/api/kernel/start"),
        ("POST", "/api/kernel/restart?lose"),
        ("POST", "/api/browser/disconnect"),
    ):
        for wrong in (None, "Bearer", "Bearer é", f"Bearer {dashboard.token[:-1]}"):
            assert dashboard.request(path, method, Authorization=wrong).status == 401
        for host in (f"rebound.test:{dashboard.port}", "127.0.0.1", f"127.0.0.1:{dashboard.port + 1}"):
            assert dashboard.request(path, method, Host=host).status == 403
        for origin in ("null", "http://site.test", f"http://127.0.0.1:{dashboard.port + 1}"):
            assert dashboard.request(path, method, Origin=origin).status == 403
    assert not project.kernels()
    for host in (f"127.0.0.1:{dashboard.port}", f"localhost:{dashboard.port}"):
        assert dashboard.request("/api/changes?panel=kernel", Host=host, Origin=f"http://{host}").status == 200


def test_every_response_is_locked_down_and_none_holds_the_token(dashboard):
    for path, status in (("/", 200), ("/main.js", 200), ("/../opener.html", 404), ("/api/changes", 401)):
        response = dashboard.request(path, Authorization=None)
        assert response.status == status
        policy = response.getheader("Content-Security-Policy")
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        assert response.getheader("Referrer-Policy") == "no-referrer"
        assert response.getheader("Set-Cookie") is None
        assert dashboard.token.encode() not in response.content


def test_bad_requests_get_a_reason(dashboard):
    for method, path, body, reason in (
        ("GET", "/api/changes?since=-1", None, "whole number"),
        ("GET", "/api/changes?panel=nothing", None, "no panel"),
        ("GET", "/api/tasks/nothing/output", None, "no task"),
        ("POST", "/api/tasks/nothing/cancel", None, "no task"),
        ("POST", "/api/browser/AnswerGate", "{}", "actions are"),
        ("POST", "/api/browser/watch", "{", "not valid JSON"),
        ("POST", "/api/browser/watch", "{}", "needs glob"),
        ("POST", "/api/browser/watch", '{"glob": "*"}', "No kernel is running"),
    ):
        response = dashboard.request(path, method, body)
        assert response.status == 400 and reason in json.loads(response.content)["error"]


async def test_a_picture_is_served_only_from_its_own_tasks_list(run, dashboard):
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


async def test_an_error_is_still_named_once_its_output_is_gone(run, dashboard):
    task = await run("print('so far'); 1 / 0")
    Path(task["spill_path"]).unlink()
    gone, error = json.loads(dashboard.request(f"/api/tasks/{task['task_id']}/output").content)["parts"]
    assert "no longer kept" in gone["text"]
    assert error == {"kind": "error", "text": "ZeroDivisionError: division by zero"}


async def test_a_dashboard_that_lagged_misses_no_record(run, dashboard):
    dashboard.changes(panel="kernel")
    dashboard.process.send_signal(signal.SIGSTOP)
    await run("for n in range(400): notify(f'{n} ' + 'x' * 7000)")
    dashboard.process.send_signal(signal.SIGCONT)

    def events():
        window = dashboard.changes(panel="kernel", timeline="events")["timeline"]
        return window["earlier"] + len(window["order"])

    await eventually(lambda: events() == 400)


async def test_history_goes_on_after_the_runtime_folder_is_deleted(run, dashboard, project):
    def sources():
        entries = dashboard.changes(panel="kernel", timeline="cells")["timeline"]["entries"]
        return [entry["code"] for entry in entries if "task" in entry]

    await run("'before'")
    await eventually(lambda: sources() == ["'before'"])
    project.cli("stop", check=0)
    shutil.rmtree(project.runtime / "repld")
    project.cli("exec", "'after'", check=0)
    await eventually(lambda: sources() == ["'before'", "'after'"])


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
    dashboard = Dashboard(project)
    try:
        address = await eventually(lambda: seen.exists() and seen.read_text())
        opener = Path(unquote(urlsplit(address).path))
        assert dashboard.token not in address and dashboard.link in opener.read_text()
        assert stat.S_IMODE(opener.stat().st_mode) == 0o600
        dashboard.process.terminate()
        dashboard.process.wait(PATIENCE)
        assert not opener.exists()
    finally:
        dashboard.close()


def test_a_taken_or_impossible_port_is_explained(project, dashboard):
    assert "Address already in use" in project.cli("dashboard", "--print", "--port", dashboard.port, check=1).stderr
    assert "65535" in project.cli("dashboard", "--print", "--port", "70000", check=2).stderr
