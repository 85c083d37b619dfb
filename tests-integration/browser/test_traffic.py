"""Streams, downloads, logins and the other things that a tab's traffic holds, and the calls that shared gists make."""

from websockets.asyncio.server import serve

from browser.webapp import PASSWORD
from harness import eventually

KEY = "9f8e7d6c5b4a3f2e1d0c"


async def test_websocket_messages_are_kept_both_ways_and_shown_masked(at):
    async def echo(socket):
        async for message in socket:
            await socket.send(message)

    agent = await at("/live")
    async with serve(echo, "127.0.0.1", 0) as server:
        await agent.run(f"""
            await tab.js('''(url) => new Promise((done) => {{
              const socket = new WebSocket(url);
              socket.onopen = () => {{
                socket.send(JSON.stringify({{ op: "login", token: "{KEY}" }}));
                socket.send(new Uint8Array([0, 255, 114, 101, 114, 117, 110]));
              }};
              socket.onmessage = ({{ data }}) => data instanceof Blob && done(socket.close());
            }})''', "ws://127.0.0.1:{server.sockets[0].getsockname()[1]}/feed")
            socket = tab.network("/feed")[0]["id"]
            assert [row["data"] for row in tab.messages(socket, sent=False)] == [
                {{"op": "login", "token": "{KEY}"}}, b"\\0\\xffrerun"
            ]
        """)
    shown = await agent.run("tab.messages()")
    assert "sent: {'op': 'login', 'token': '***'}" in shown and "got 7 bytes: rerun" in shown
    assert await agent.value("len(tab.messages(find='RERUN'))") == 2
    assert "4 in tab.messages(" in await agent.run("tab.network()")
    assert "no request 99" in (await agent.exec("tab.messages(99)")).text


async def test_server_sent_events_are_kept_however_the_page_reads_them(at, app):
    agent = await at("/live")
    app.gate.clear()
    await agent.run("""
        await tab.js('new Worker("/hang"); new WebSocket("ws://" + location.host).close()')
        await tab.js('new EventSource("/events?source"); 0')
        await tab.js('fetch("/events?fetch").then((reply) => reply.text())', await_promise=False)
    """)
    await eventually(lambda: agent.value("len(tab.messages()) == 2"))
    app.gate.set()
    await eventually(lambda: agent.value("len(tab.messages()) == 4"))
    events = "[[[each['event'], each['data']] for each in tab.messages(row['id'])] for row in tab.network('/events')]"
    assert await agent.value(events) == [[["price", {"eur": 3}], ["message", "café"]]] * 2
    assert await agent.value("(await tab.wait_for_idle(quiet=0.05)).idle")


async def test_waiting_for_idle_says_when_it_ran_out(at):
    agent = await at("/live")
    assert await agent.value("await tab.js('() => fetch(`/hang`)', await_promise=False)") is None
    await eventually(lambda: agent.value("len(tab.network('/hang'))"))
    assert "still busy" in await agent.run("await tab.wait_for_idle(timeout=0.2, quiet=0.05)")


async def test_a_download_gives_its_finished_file(at):
    agent = await at("/live")
    assert "began no download" in (await agent.exec("await tab.download(timeout=0.1)")).text
    await agent.run("""
        first = await tab.download(tab.click("#report"))
        assert (first.name, first.read_text()) == ("report.csv", "id,total\\n") and await tab.download() == first
        made = await tab.download(tab.click("#made"))
        assert made.read_bytes() == bytes(range(256)) * 4
        second = await tab.download(tab.click("#apart"))
        assert second != first and second.read_text() == "id,total\\n"
    """)


async def test_a_basic_login_goes_to_its_own_origin_only(browsing):
    async def refusal(path, password):
        return (await browsing.exec(f"await browser.open(APP + {path!r}, auth=('ada', {password!r}))")).text

    assert "refused that user name and password" in await refusal("/staff/", "wrong")
    assert "is only for http://myapp.com.test" in await refusal("/elsewhere", PASSWORD)
    assert "authenticate" in (await browsing.exec("await browser.open(APP + '/staff/')")).text
    await browsing.run(f"""
        tab = await browser.open(APP + "/live")
        await tab.authenticate("/staff/", "ada", {PASSWORD!r})
        assert (await tab.fetch("/staff/list"))["body"] == {{"staff": "ada"}}
    """)


async def test_a_small_body_is_shown_whatever_it_was_made_of(at):
    agent = await at("/live")
    await agent.run("""
        await tab.js('''async () => {
          const text = JSON.stringify({ name: "Café" });
          const options = { method: "POST", headers: { "content-type": "application/json" } };
          for (const body of [text, new Blob([text]), new TextEncoder().encode(text)]) {
            await fetch("/echo", { ...options, body });
            await fetch(new Request("/echo", { ...options, body }).clone());
          }
          await fetch("/echo", { method: "POST", body: new Uint8Array([255, 254]) });
        }''')
    """)
    bodies = await agent.value("[tab.request(row['id'])['request_body'] for row in tab.network('/echo')]")
    assert bodies[:6] == [{"name": "Café"}] * 6 and bodies[6].startswith("(2 bytes; see tab.body(")


async def test_cookies_of_other_paths_are_listed_and_those_of_other_sites_are_not(at):
    agent = await at("/live")
    await agent.run("""
        for cookie in ("a=1; path=/", "b=2; path=/api", "c=3; path=/x; domain=com.test"):
            await tab.js("(cookie) => { document.cookie = cookie }", cookie)
        await tab.cdp("Network.setCookie", name="d", value="4", url=OTHER)
    """)
    assert await agent.value("sorted(cookie['name'] for cookie in await tab.cookies())") == ["a", "b", "c"]


async def test_the_console_shows_nested_objects_in_order_and_no_secret_shows_anywhere(at):
    agent = await at(f"/live?next=%2Fcb%3Faccess_token%3D{KEY}")
    await agent.run(f"""
        await tab.js('''() => {{
          const error = {{ message: "No stock", at: [1, {{ row: 2 }}] }};
          const report = {{ error, get trap() {{ window.ran = true }} }};
          console.error(Object.assign(report, {{ report }}));
          console.log("token", "{KEY}");
        }}''')
    """)
    await eventually(lambda: agent.value("len(tab.console()) == 2"))
    assert await agent.value("[tab.console()[0]['text'], await tab.js('window.ran')]") == [
        '{error: {message: "No stock", at: [1, {row: 2}]}, trap: …, report: {…}}',
        None,
    ]
    for code in (
        "tab.url",
        "tab",
        "tab.console()",
        "tab.network()",
        "tab.network()[0]['url']",
        "await browser.pages()",
    ):
        shown = await agent.run(code)
        assert "***" in shown and KEY not in shown
    assert KEY in await agent.value("tab.url")
    await agent.run(f"await tab.js('(key) => localStorage.setItem(`authToken`, key)', {KEY!r})")
    assert KEY not in await agent.run("await tab.js('localStorage.getItem(`authToken`)')")


async def test_a_popups_dialog_is_named_and_answered_from_its_opener(at):
    agent = await at("/live")
    await agent.run("await tab.click('#popup')")

    async def refused():
        return "Welcome" in (text := (await agent.exec("await tab.js('1')")).text) and text

    assert "alert in tab " in await eventually(refused)
    await agent.run("await tab.dialog(True); assert await tab.js('1') == 1")
    await agent.run("for each in browser.tabs: await each.close()")


async def test_get_finds_a_fresh_tab_and_a_cross_site_frame(at, person, app):
    agent = await at("/live")
    missed = "try: await browser.get('*/live', 0, fresh=True)\nexcept RuntimeError as error: print(error)"
    assert "No new tab" in await agent.run(missed)
    waiting = await agent.begin("new = await browser.get('*/live', 30, fresh=True)")
    while not (await agent.task(waiting))["done"]:
        await person.open(app.url + "/live")
    await agent.run("""
        assert new != tab
        await tab.js("(src) => { document.body.append(Object.assign(document.createElement('iframe'), { src })) }",
                     OTHER + "/home")
        frame = await browser.get("*other.test*/home", 30)
        await frame.click("tr:last-child td button")
        assert await frame.js("[edited, location.origin]") == ["Savings", OTHER]
        assert (await frame.fetch("/api/token"))["ok"] and "Accounts" in await frame.tree()
    """)
    assert "only its page can close" in (await agent.exec("await frame.close()")).text


async def test_a_workers_first_request_is_captured_and_a_body_without_its_file_is_refused(at):
    agent = await at("/live")
    await agent.run("""
        await tab.js('''() => new Promise((done) => {
          const code = `fetch("${origin}/api/token").then((reply) => reply.text()).then(postMessage)`;
          new Worker(URL.createObjectURL(new Blob([code]))).onmessage = () => done();
        })''')
        await tab.js("document.body.innerHTML = '<form><input type=file name=notes></form>'")
        await tab.set_files("input", "pyproject.toml")
        await tab.js("fetch('/empty', { method: 'POST', body: new FormData(document.forms[0]) })")
        *_, by_worker, upload = [row["id"] for row in tab.network()]
        assert (await tab.body(by_worker))["user"] == "ada"
    """)
    await eventually(lambda: agent.value("'content-length' in tab.request(upload)['request_headers']"))
    assert "without its files" in (await agent.exec("await tab.body(upload, sent=True)")).text


async def test_service_workers_and_worklets_start_while_we_act(browsing, app):
    await browsing.run(f"""
        tab = await browser.open("http://127.0.0.1:{app.server_port}/live")  # they need a secure origin
        await tab.tree()
        await tab.js("CSS.paintWorklet.addModule('/worker.js')")
        register = "(scope) => navigator.serviceWorker.register('/worker.js', {{ scope }}).then(Boolean)"
        assert [await tab.js(register, scope, timeout=4) for scope in "abc"] == [True] * 3
    """)
