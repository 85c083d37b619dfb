"""Django's admin, JupyterLab and Streamlit, installed from the package index and served on loopback."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

from harness.installing import run, uv

PASSWORD = "correct-horse-7"

_DJANGO_USERS = """
from django.contrib.auth.models import Group, User
User.objects.create_superuser("admin", password={password!r})
User.objects.bulk_create(User(username=f"user{{n:02}}", email=f"u{{n}}@example.org" * (n % 2)) for n in range(20))
"""
_STREAMLIT_APP = """
import streamlit as st

st.title("Quote")
name = st.text_input("Customer")
city = st.selectbox("City", [f"City {n}" for n in range(300)])
extras = st.multiselect("Extras", ["Wrap", "Card", "Ribbon"])
amount = st.slider("Amount", 0, 100, 10, step=5)
rush = st.checkbox("Rush")
plan = st.radio("Plan", ["Basic", "Plus"])
brief = st.file_uploader("Brief")
st.table({"Item": ["Tea", "Pot"], "Price": [3, 25]})
if st.button("Send"):
    st.text(f"Sent: {name}, {city}, {'+'.join(extras)}, {amount}, {rush}, {plan}, {brief and brief.read().decode()}")
"""


def install(folder):
    """Gives the environment's folder of programs."""
    uv("venv", "--quiet", "--no-project", folder, cwd=folder.parent)
    uv("pip", "install", "--quiet", "--python", folder, "django", "jupyterlab", "streamlit", cwd=folder.parent)
    return folder / "bin"


@contextmanager
def django_admin(programs, folder):
    manage = [programs / "python", "manage.py"]
    run(programs / "django-admin", "startproject", "shop", folder)
    run(*manage, "migrate", cwd=folder)
    run(*manage, "shell", "-c", _DJANGO_USERS.format(password=PASSWORD), cwd=folder)
    with _served(folder, *manage, "runserver", "--noreload", "127.0.0.1:{port}") as url:
        yield url + "/admin/"


@contextmanager
def jupyterlab(programs, folder):
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port={port}",
        f"--IdentityProvider.token={PASSWORD}",
    ]
    offline = [
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    with _served(folder, programs / "jupyter-lab", *options, *offline) as url:
        yield f"{url}/lab?token={PASSWORD}"


@contextmanager
def streamlit(programs, folder):
    (folder / "app.py").write_text(_STREAMLIT_APP)
    options = ["--server.headless=true", "--server.address=127.0.0.1", "--server.port={port}"]
    with _served(folder, programs / "streamlit", "run", "app.py", *options, "--browser.gatherUsageStats=false") as url:
        yield url


@contextmanager
def _served(folder, *command):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    home = folder / ".home"
    home.mkdir()
    with (home / "log").open("w") as log:
        server = subprocess.Popen(
            [str(each).replace("{port}", str(port)) for each in command],
            cwd=folder,
            env={"HOME": str(home), "PATH": os.pathsep.join([str(command[0].parent), os.defpath])},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        while not _listens(port):
            assert server.poll() is None, (home / "log").read_text()
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()  # JupyterLab then stops its kernels, which have sessions of their own
        with suppress(subprocess.TimeoutExpired):
            server.wait(15)
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
