"""Real apps are driven by their outlines and by actions alone. What each app stored is the proof."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from browser import real_apps
from harness import eventually

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(600)]
SLOW = 120


def ref_after(text, tree):
    return re.search(r"\[(e\d+)\]", tree[tree.index(text) :])[1]


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    return real_apps.install(tmp_path_factory.mktemp("apps") / "environment")


async def test_a_user_is_edited_and_another_deleted_in_django_admin(browsing, programs, tmp_path):
    with real_apps.django_admin(programs, tmp_path) as url:
        await browsing.run(f"tab = await browser.open({url!r}); password = {real_apps.PASSWORD!r}", timeout=SLOW)
        steps = """
            await tab.type_text("label=Username", "admin")
            await tab.type_text("label=Password", password, enter=True, timeout=30)
            await tab.click("text=Users")
            await tab.click("role=link[name=user03]")
            await tab.type_text("label=First name", "Zoë")
            await tab.click("label=Staff status")
            permission = "Sessions | session | Can view session"
            await tab.select_option("role=listbox[name*=Available user permissions]", permission)
            await tab.click("text=Choose selected user permissions")
            await tab.click("role=button[name=Save]")
        """
        assert "POST /admin/auth/user/5/change/ -> 302" in await browsing.run(steps, timeout=SLOW)
        row = await browsing.run("await tab.tree(find='user07')")
        assert "Email address" in row and "u7@example.org" in row and "user08" not in row
        steps = f"""
            await tab.click({ref_after("- user07", row)!r})
            await tab.select_option("label=Action", "Delete selected users")
            await tab.click("text=Go")
            await tab.click("text=Yes")
            await tab.tree()
        """
        assert "Successfully deleted 1 user" in await browsing.run(steps, timeout=SLOW)
    with closing(sqlite3.connect(tmp_path / "db.sqlite3")) as database:
        users = "SELECT username, first_name, is_staff FROM auth_user WHERE username IN ('user03', 'user07')"
        assert database.execute(users).fetchall() == [("user03", "Zoë", 1)]
        assert database.execute("SELECT user_id FROM auth_user_user_permissions").fetchall() == [(5,)]


async def test_a_file_is_uploaded_moved_and_read_by_a_notebook_in_jupyterlab(browsing, programs, tmp_path):
    browsing.project.write("prices.txt", "20 22")
    (tmp_path / "inbox").mkdir()
    with real_apps.jupyterlab(programs, tmp_path) as url:
        steps = f"""
            tab = await browser.open({url!r})
            await tab.viewport(1280, 900)
            await tab.wait_for("text=Notebook", timeout=90)
            await tab.wait_for("text=inbox", timeout=30)
            await tab.set_files("role=button[name=Upload Files]", "prices.txt")
            await tab.wait_for("role=tab[name=prices.txt]", timeout=30)
            await tab.click("role=tab[name=Launcher]")
            await tab.drag("role=listitem[name*=prices.txt]", "text=inbox")
        """
        await browsing.run(steps, timeout=SLOW)
        await eventually((tmp_path / "inbox/prices.txt").exists)
        python = ref_after('"Notebook"', await browsing.run("await tab.tree('role=main')"))
        steps = f"""
            await tab.click({python!r})
            await tab.wait_for("text=Idle", timeout=90)
            await tab.type_text("role=textbox", "print('Sum', sum(map(int, open('inbox/prices.txt').read().split())))")
            await tab.key("Control+Enter")
            await tab.wait_for("text=Sum 42", timeout=60)
            await tab.key("Control+s")
            await tab.click('role=button[name*="Rename"]')
            await tab.tree("role=main")
        """
        assert "Sum 42" in await browsing.run(steps, timeout=2 * SLOW)
        await browsing.run("assert tab.messages(find='execute_request', sent=True)")
        notebook = tmp_path / "Untitled.ipynb"
        await eventually(lambda: "Sum 42" in notebook.read_text())
        assert json.loads(notebook.read_text())["cells"][0]["outputs"][0]["text"] == ["Sum 42\n"]


async def test_every_widget_of_a_streamlit_form_reaches_its_script(browsing, programs, tmp_path):
    browsing.project.write("brief.txt", "by Friday")
    with real_apps.streamlit(programs, tmp_path) as url:
        steps = f"""
            tab = await browser.open({url!r})
            await tab.wait_for("text=Pot", timeout=90)
            await tab.type_text("label=Customer", "Ada", enter=True)
            await tab.select_option("label=City", "City 250")
            await tab.select_option("label=Extras", ["Wrap", "Ribbon"])
            await tab.type_text("role=slider", "55")
            await tab.click("label=Rush")
            await tab.click("label=Plus")
            await tab.set_files("text=Upload", "brief.txt")
            await tab.wait_for("role=button[name=Remove brief.txt]", timeout=30)
            await tab.click("text=Send")
            await tab.wait_for("text=Sent", timeout=30)
            await tab.tree()
        """
        tree = await browsing.run(steps, timeout=2 * SLOW)
        await browsing.run("assert tab.messages(find='Ada', sent=True) and tab.messages(find='Sent:', sent=False)")
    assert "Sent: Ada, City 250, Wrap+Ribbon, 55, True, Plus, by Friday" in tree and "- Pot | 25" in tree
