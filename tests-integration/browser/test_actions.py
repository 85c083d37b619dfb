import re

from browser.calls import fail
from browser.webapp import PASSWORD


def ref_of(text, line):
    return re.search(re.escape(line) + r"[^\n\[]*\[(e\d+)\]", text)[1]


async def test_the_tree_is_a_short_outline_whose_refs_act_and_go_stale(at, app):
    agent = await at("/home")
    tree = await agent.run("print(await tab.tree())")
    assert tree.strip().splitlines() == [
        "<page-content>",
        f'{app.url}/home "Home"',
        "navigation [e1]",
        ' link "Log out" /login [e2]',
        ' link "New order" /form [e3]',
        "main [e4]",
        ' h1 "Accounts"',
        " You have two accounts. Both are open.",
        " table [e5]",
        "  - Name | Actions",
        '  - Current | button "Edit" [e6]',
        '  - Savings | button "Edit" [e7]',
        ' button "Refresh" [e8]',
        "</page-content>",
    ]
    part = await agent.run("await tab.tree('e5')")
    assert "[e7]" in part and "Refresh" not in part
    await agent.run("await tab.click('e7')")
    assert await agent.value("await tab.js('edited')") == "Savings"

    await agent.run("await tab.navigate(OTHER + '/home'); await tab.tree()")
    assert "has no element e7 now" in (await agent.exec("await tab.click('e7')")).text


async def test_a_long_page_gives_a_bounded_tree_that_says_what_it_left_out(at):
    agent = await at("/long?1000")
    tree = await agent.run("await tab.tree()")
    assert len(tree) < 2500 and "976 more of row" in tree and "After the table" in tree
    cut = await agent.run("await tab.tree(items=5000, chars=1000)")
    assert len(cut) < 1500 and "cut at 1000 characters" in cut
    assert 'button "Edit 99"' in await agent.run("""await tab.click('role=button[name="edit 99"]')""")


async def test_the_tree_keeps_numbers_apart_and_cuts_one_huge_text(at):
    agent = await at("/login")
    html = "<p style='display: flex'><span>3</span><span>12</span></p><p><b>Ap</b>ple</p><p>" + "word " * 5000
    await agent.run(f"await tab.js('(html) => {{ document.body.innerHTML = html }}', {html!r})")
    tree = await agent.run("await tab.tree(chars=500)")
    assert "\n3 12\nApple\nword" in tree and len(tree) < 800 and "cut at 500" in tree


async def test_an_ambiguous_selector_lists_its_candidates_and_clicks_none(at):
    agent = await at("/home")
    for selector in ("text=Edit", "td button", 'role=button[name="Edit"]'):
        refusal = (await agent.exec(f"await tab.click({selector!r})")).text
        assert "matches 2 elements" in refusal and re.search(r'\[e\d+\] button "Edit" in: Savings', refusal)
    assert await agent.value("await tab.js('window.edited')") is None
    assert "not valid CSS" in (await agent.exec("await tab.click('button:has-text(Edit)')")).text


async def test_a_receipt_has_the_requests_errors_navigation_and_tabs_that_followed(at, app):
    agent = await at("/home")
    await agent.run("receipt = await tab.click('text=Refresh'); await tab.wait_for('text=Refreshed with 401')")
    assert await agent.value("receipt.requests[0]['url']") == f"{app.url}/api/token"
    await agent.run("await tab.js(\"document.querySelector('h1').onclick = () => { throw new Error('boom') }; 0\")")
    assert "error: Uncaught Error: boom" in await agent.run("await tab.click('h1')")
    assert await agent.value("(await tab.click('text=New order')).opened") == [f"{app.url}/form"]

    await agent.run("await tab.click('text=Log out'); await tab.type_text('label=Email', 'ada')")
    receipt = await agent.run(f"await tab.type_text('label=Password', {PASSWORD!r}, enter=True)")
    assert f'now at {app.url}/home "Home"' in receipt and "POST /session -> 303" in receipt
    assert PASSWORD not in receipt


async def test_forms_are_filled_with_real_input_even_in_a_background_tab(browsing):
    browsing.project.write("notes é.txt", "hello")
    await browsing.run("tab = await browser.open(APP + '/form', background=True)")
    tree = await browsing.run("await tab.tree()")
    assert 'textbox "API token" = "***"' in tree and "Small | Large | Huge" in tree and "Ghost" not in tree
    await browsing.run("""
        import asyncio
        await asyncio.gather(tab.type_text("label=Name", "Zoë +1 😀"), tab.type_text("label=Story", "Twice"))
        await tab.type_text("label=Notes", "\\nthree", clear=False)
        await tab.type_text("label=Day", "2027-02-03")
        await tab.select_option("label=Size", "Large")
        await tab.set_files("text=Attach", "notes é.txt")
        await tab.click("label=I agree")
        await tab.click("#far", count=2)
        await tab.hover("#menu")
        await tab.wait_for("text=Revealed")
    """)
    values = "[document.all.name, notes, day, size].map((each) => each.value)"
    state = f"[...{values}, editor.innerText, agree.checked, await upload.files[0].text()]"
    assert await browsing.value(f"await tab.js({state!r})") == [
        "Zoë +1 😀", "one\ntwo\nthree", "2027-02-03", "l", "Twice", True, "hello",
    ]  # fmt: skip
    seen = await browsing.value("await tab.js('seen')")
    for event in (["keydown", "Z", True], ["dblclick", "far", True], ["change", "size", False]):
        assert event in seen

    assert "did not keep the text" in (await browsing.exec("await tab.type_text('#zip', '1234567')")).text
    await browsing.run("await tab.key('Control+a'); await tab.key('Backspace'); await tab.type_text('#notes', '')")
    assert await browsing.value("await tab.js('zip.value + notes.value')") == ""


async def test_an_action_waits_for_its_element_and_says_why_it_gave_up(at):
    agent = await at("/form")
    reasons = {
        "click('text=Save'": "is disabled",
        "click('#ghost'": "1 hidden elements",
        "click('#under'": "i.veil",
        "click('#none'": "Nothing matches",
        "type_text('#far', 'x'": "is not a text field",
        "type_text('#day', 'tomorrow'": "does not take this value",
        "select_option('#size', 'Tiny'": "Small | Large | Huge",
        "set_files('#upload', 'missing.txt'": "There is no file",
        "key('Hyper+x'": "Cannot press",
        "wait_for('#far', gone=True": "still visible",
    }
    await fail(agent, {f"{call}, timeout=0)": reason for call, reason in reasons.items()})
    assert await agent.value("await tab.js('seen')") == []

    waiting = await agent.begin("await tab.click('text=Save', timeout=30)")
    await agent.run("await tab.js('save.disabled = false')")
    await agent.finished(waiting)
    assert await agent.value("await tab.js('seen')") == [["click", "save", True]]


async def test_an_action_outlasts_a_navigation_that_comes_while_it_waits(at):
    agent = await at("/login")
    waiting = await agent.begin("await tab.click('text=Refresh', timeout=30)")
    await agent.run("await tab.js('url => { location = url }', OTHER + '/home')")
    assert 'clicked button "Refresh"' in (await agent.finished(waiting))["text"]
    await agent.run("await tab.wait_for(url='*other.test*/home')")


async def test_frames_and_shadow_roots_are_read_and_acted_in(at):
    agent = await at("/nested")
    await agent.run("await tab.wait_for('text=Distant button')")
    tree = await agent.run("await tab.tree()")
    await agent.run(f"""
        for selector in (".deep", "role=button[name=Closed]", "text=Plain host", "role=button[name=Slotted]"):
            await tab.click(selector)
        await tab.type_text("label=Near field", "one")
        await tab.click({ref_of(tree, 'button "Near button"')!r})
        await tab.type_text("role=textbox[name*=Distant]", "two")
        await tab.click("text=Distant button")
    """)
    arrived = "while (clicked.length < 6) await new Promise((go) => setTimeout(go)); clicked"
    expected = ["open-box", "closed-box", "section", "slot-button", "Near button one", "Distant button two"]
    assert await agent.value(f"await tab.js({arrived!r})") == expected
    assert await agent.value("await tab.js('() => location.hostname', on='label=Distant field')") == "other.test"


async def test_a_dialog_is_reported_at_once_and_left_open(at):
    agent = await at("/form")
    assert await agent.value("(await tab.click('#ask')).dialog") == "prompt: Your name?"
    for call in ("tree()", "js('1')", "navigate('/home')"):
        assert "DialogOpen" in (await agent.exec(f"await tab.{call}")).text
    assert await agent.value("await (await browser.open(OTHER + '/home')).js('document.title')") == "Home"
    await agent.run("await tab.dialog(True, text='Grace')")
    assert await agent.value("await tab.js('answer')") == "Grace"

    assert "confirm: Sure?" in (await agent.exec("await tab.js('answer = confirm(`Sure?`)')")).text
    await agent.run("await tab.dialog(False)")
    assert await agent.value("await tab.js('answer')") is False


async def test_a_screenshot_displays_as_a_picture(at):
    agent = await at("/form")
    assert len((await agent.exec("await tab.screenshot()")).images) == 1
    await agent.run("import struct; size = lambda png: struct.unpack('>II', png[16:24])")
    assert (await agent.value("size(await tab.screenshot(full_page=True))"))[1] > 3000
    assert max(await agent.value("size(await tab.screenshot('#far'))")) < 100
    assert await agent.value("await tab.js('scrollY')") == 0
