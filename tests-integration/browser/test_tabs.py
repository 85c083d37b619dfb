import asyncio

from browser.webapp import ACCOUNTS, PASSWORD
from harness import eventually
from harness.pages import ROOT, run_page

MYAPP = '''
    """MyApp — accounts, transactions, reports."""

    class MyApp:
        def __init__(self, tab):
            self._tab = tab

        @classmethod
        async def connect(cls):
            import repld
            tab = await repld.browser.get("*myapp.com*")
            return cls(tab)

        async def accounts(self):
            return (await self._tab.fetch("/api/accounts"))["body"]

        async def create_order(self, items):
            return await self._tab.fetch("/api/orders", method="POST", body={"items": items})
'''


async def test_a_gist_rides_the_tab_in_which_a_person_logged_in(browsing, person, app):
    await person.open(f"{app.other_site}/home?q=myapp.com")
    tab = await person.open(f"{app.url}/login")
    await person.js(tab, f"document.forms[0].email.value = 'a'; document.forms[0].password.value = '{PASSWORD}'")
    await person.click(tab, "Sign in")
    await eventually(lambda: person.sees(tab, "Accounts"))
    browsing.project.write("gists/myapp.py", MYAPP)

    await browsing.run("from myapp import MyApp\napp = await MyApp.connect()")

    assert await browsing.value("await app.accounts()") == ACCOUNTS
    order = await browsing.value("await app.create_order(['pen', 'é'])")
    assert (order["status"], order["ok"], order["body"]) == (201, True, {"order": 1})
    assert app.orders == [{"items": ["pen", "é"]}]
    assert await browsing.value("[page['target'] for page in await browser.pages() if page['attached']]") == [tab]


async def test_the_manuals_examples_run(browsing):
    await browsing.run(f"PASSWORD = {PASSWORD!r}")
    await run_page(ROOT / "docs/browser.md", browsing.project, browsing)
    await run_page(ROOT / "docs/browser-traffic.md", browsing.project, browsing)
    assert await browsing.value("reply['body']") == ACCOUNTS


async def test_get_waits_for_a_tab_and_otherwise_lists_the_open_ones(browsing, person, app):
    waiting = await browsing.begin("tab = await browser.get('*/login', timeout=30)")
    opened = await person.open(f"{app.url}/login")
    await browsing.finished(waiting)
    assert await browsing.value(f"[tab.id, tab == await browser.get({opened!r}), browser.tabs == [tab]]") == [
        opened,
        True,
        True,
    ]

    missed = await browsing.exec("await browser.get('*elsewhere*', timeout=0)")
    assert missed.is_error and f'{opened} {app.url}/login "Login" (attached)' in missed.text


async def test_get_waits_until_a_new_tab_has_left_its_blank_document(browsing, person, app):
    await person.call("Target.createTarget", url=f"{app.url}/gated")
    waiting = await browsing.begin("await (await browser.get('*/gated', timeout=30)).js('location.pathname')")
    await eventually(lambda: browsing.value("len(browser.tabs)"))
    app.gate.set()
    assert "/gated" in (await browsing.finished(waiting))["text"]


async def test_a_watch_takes_present_and_future_tabs_and_collapses_their_errors(browsing, person, app):
    present = await person.open(f"{app.url}/broken")
    await person.open(f"{app.other_site}/broken")
    assert await browsing.value("[tab.id for tab in await browser.watch('*myapp.com*')]") == [present]
    assert "failed at load" in await browsing.run("browser.tabs[0].console('error')")

    future = await person.open(f"{app.url}/broken")
    assert "TypeError: failed at load" in (await browsing.push(kind="console_error", target=future)).content
    await browsing.run("browser.suppress('noise')")
    await person.js(future, "console.error('noise'); for (let n = 0; n < 500; n++) console.error('row %d is bad', n)")

    def counted():
        return sum(int(push.content.split()[0]) for push in browsing.pushed("more of this console error")) == 499

    await eventually(counted)
    _, first_row = browsing.pushed("Console error", kind="console_error")
    assert "row 0 is bad" in first_row.content

    await browsing.run(f"await browser.get({present!r}); await browser.unwatch('*myapp.com*')")
    assert await browsing.value("[tab.id for tab in browser.tabs]") == [present]


async def test_a_frozen_tab_holds_up_no_other(at):
    agent = await at("/home")
    await agent.run("stuck = await browser.open(OTHER + '/home'); await stuck.js('setTimeout(() => { for (;;); }); 0')")

    async def frozen():
        return "did not answer within 0.2 s" in (await agent.exec("await stuck.js('1', timeout=0.2)")).text

    await eventually(frozen)
    waiting = await agent.begin("await stuck.js('1', timeout=60)")
    assert 'clicked button "Refresh"' in await agent.run("await tab.click('text=Refresh')")
    await agent.run("await stuck.close()")
    assert "was closed" in (await agent.finished(waiting))["text"]


async def test_a_tab_that_closes_says_so(at, person):
    agent = await at("/home")
    waiting = await agent.begin("await tab.js('new Promise(() => {})')")
    await person.close(await agent.value("tab.id"))
    assert "was closed" in (await agent.finished(waiting))["text"]
    assert await agent.value("browser.tabs") == []


async def test_navigation_reports_where_it_went_or_why_not(at, app):
    agent = await at("/login")
    assert await agent.value("(await tab.navigate('/hop')).url") == f"{app.url}/home"
    assert "GET /missing -> 404" in await agent.run("await tab.navigate('/missing')")
    assert "failed at load" in await agent.run("await tab.navigate('/broken')")
    assert "did not answer within 0.2 s" in (await agent.exec("await tab.navigate('/hang', timeout=0.2)")).text
    assert await agent.value("await tab.js('document.title')") == "Broken"
    assert "is not an address" in (await agent.exec("await tab.navigate('example.test')")).text

    pages = await agent.value("len(await browser.pages())")
    assert "ERR_NAME_NOT_RESOLVED" in (await agent.exec("await browser.open('http://nowhere.invalid/')")).text
    assert await agent.value("len(await browser.pages())") == pages


async def test_a_tab_works_from_any_loop_and_a_cancel_stops_only_its_call(at):
    agent = await at("/home")
    assert "42" in await agent.run("import asyncio; asyncio.run(tab.js('6 * 7'))")
    waiting = await agent.begin("await tab.click('#late', timeout=60)")
    assert (await agent.cancel(waiting))["cancelled"]
    results = await asyncio.gather(*(agent.value(f"await tab.js('n => n', {n})") for n in range(5)))
    assert results == list(range(5))
    assert "Refresh" in await agent.run("await tab.click('text=Refresh')")
