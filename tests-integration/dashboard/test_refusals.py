"""What the server refuses. No test here starts a kernel, so they share one dashboard."""

import json

import pytest

from harness import Project
from harness.dashboard import Dashboard


@pytest.fixture(scope="module")
def project():
    project = Project.temporary()
    yield project
    project.clean_up()


@pytest.fixture(scope="module")
def dashboard(project):
    with Dashboard(project, "--print") as dashboard:
        yield dashboard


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


def test_the_frame_is_a_sandbox_even_when_opened_by_itself(dashboard):
    for path, reaches_web in (("/frame.html", False), ("/frame.html?web", True)):
        policy = dashboard.request(path, Authorization=None).getheader("Content-Security-Policy")
        assert policy.startswith("sandbox allow-scripts;") and ("https:" in policy) == reaches_web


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


def test_a_taken_or_impossible_port_is_explained(project, dashboard):
    assert "Address already in use" in project.cli("dashboard", "--print", "--port", dashboard.port, check=1).stderr
    assert "65535" in project.cli("dashboard", "--print", "--port", "70000", check=2).stderr
