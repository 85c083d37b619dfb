"""An action reaches the element that was named, and its receipt says what came of it."""

import re

from browser.calls import fail, failure, succeed


async def done(agent):
    """What the page has recorded since the last look."""
    return await agent.value("await tab.js('done.splice(0)')")


async def test_a_click_keeps_off_the_controls_inside_its_element(at):
    agent = await at("/traps")
    await agent.run("for each in ('#order', '#wrapper', '#tile', '#terms'): await tab.click(each)")
    assert 'button "Purge"' in await failure(agent, "click('#toolbar')")
    assert await done(agent) == ["order", "wrapped", "tile"]
    assert await agent.value("await tab.js('terms.checked')")

    for selector in ("text=lock", "text=send", "text=Pay 1", "label=name"):
        assert "Nothing matches" in await failure(agent, f"click({selector!r}, timeout=0)")
    await agent.run("await tab.click('text=inbox'); await tab.click('text=保存')")
    assert await done(agent) == ["inbox", "保存"]

    for call in ("type_text('#note', 'x'", "select_option('#mode', 'Off'", "key('a', '#note'"):
        assert "span.sheet" in await failure(agent, f"{call}, timeout=0)")
    await agent.run("await tab.type_text('#search', 'under its own placeholder')")


async def test_a_ref_is_refused_once_its_element_stands_for_something_else(at):
    agent = await at("/traps")
    tree = await agent.run("await tab.tree()")
    remove, follow = (re.search(rf'"{name}" \[(e\d+)', tree)[1] for name in ("Remove", "Follow Kim"))
    await agent.run(f"await tab.js('people.querySelector(`time`).textContent = `9 min`'); await tab.click({remove!r})")
    await agent.run("await tab.js('people.querySelector(`b`).textContent = `Max`; follow.textContent = `Follow Max`')")
    assert 'button "Follow Max"' in await failure(agent, f"click({follow!r})")
    renewed = re.search(r'\[(e\d+)\] button "Remove" in: Max', await failure(agent, f"click({remove!r})"))[1]
    await agent.run(f"await tab.click({renewed!r})")
    assert await done(agent) == ["remove Kim", "remove Max"]


async def test_input_that_did_not_take_is_a_failure(at):
    agent = await at("/traps")
    reasons = {
        "click('#shifty')": "No click reached it",
        "type_text('#first', 'abcdef')": 'moved the focus to <page-content>textbox "Second"',
        "type_text('#digits', '12ab', enter=True)": "Enter was not pressed",
        "type_text('#price', '12.5')": '"125"',
        "select_option('#town', 'Portland')": "me Maine | or Oregon",
        "type_text('#late', 'mine')": '"fixed"',
        "type_text('#frozen', 'new')": '"Sealed"',
        "type_text('#volume', '52')": "The nearest is 50",
        "type_text('#zoom', '7')": "The slider stands at",
        "select_option('#tier', 'Gold')": "put the choice back",
        "set_files('#follow', 'pyproject.toml', timeout=0)": "opened no file chooser",
    }
    await fail(agent, reasons)
    await agent.run("await tab.js('sliding.style.animation = `slide 7s linear infinite`')")
    assert re.search("is moving|moves away", await failure(agent, "click('#sliding', timeout=0.3)"))
    assert await agent.value("await tab.js('[done, second.value]')") == [[], ""]


async def test_a_receipt_says_what_the_page_made_of_the_input(at, app):
    agent = await at("/traps")
    receipts = {
        "click('#stuck')": "which is still unchecked",
        "click('#opener')": 'pressed button "Options", and released over div#curtain',
        "click(at=(5, 5))": "#curtain",
        "type_text('#phone', '5551234')": '"555-1234"',
        "type_text('#expiry', '0628')": '"06.28"',
        "type_text('#total', '1234')": '"1,234"',
        "select_option('#town', 'or')": "selected",
        "type_text('#code :first-child', '123')": "typed into",
        "type_text('#volume', '55')": "typed into slider",
        "type_text('#zoom', '30')": "typed into slider",
        "click('#import')": "opens a file chooser",
        "set_files('#import', 'pyproject.toml')": "set 1 file",
        "click('#later')": "/nothing -> 404",
        "click('#away', button='middle')": f"opened a tab at {app.url}/login",
    }
    await succeed(agent, receipts)
    state = "[done, [...code.children].map((box) => box.value), zoom.ariaValueNow, setTimeout === original]"
    assert await agent.value(f"await tab.js({state!r})") == [["volume 55", "pyproject.toml"], list("123"), "30", True]

    assert await agent.value("(await tab.click('#leave')).url") == f"{app.url}/home"
    assert await agent.value("(await tab.back()).url") == f"{app.url}/traps"
    assert "no earlier page" in await failure(agent, "back()")
    assert await agent.value("(await tab.forward()).title") == "Home"
    assert "Accounts" in await agent.run("await tab.tree()")


async def test_what_is_in_a_busy_frame_has_not_gone(at):
    agent = await at("/nested")
    await agent.run("await tab.wait_for('text=Distant button')")
    # A request that blocks keeps the frame from answering, and takes no processor time.
    block = "() => { setTimeout(() => { const r = new XMLHttpRequest(); r.open('GET', '/hang', false); r.send() }) }"
    await agent.run(f"await tab.js({block!r}, on='text=Distant button')")
    assert "does not answer" in await failure(agent, "wait_for('text=Distant button', gone=True, timeout=0.5)")


async def test_points_modifiers_drags_and_scrolling(at):
    agent = await at("/widgets")
    await agent.run("""
        await tab.click("#pad", at=(30, 10), modifiers="Shift+Alt")
        await tab.click(at=(150, 40))
        await tab.hover("#pad", modifiers=["ctrl"])
        await tab.drag("#knob", by=(120, -15))
        await tab.scroll("#map", by=120)
        await tab.drag("#card", "#tray")
    """)
    clicks = [[30, 10, True, True], [150, 40, False, False]]
    assert await done(agent) == [*clicks, "hover with Control", [120, -15], 120, "card 7"]
    assert "took no drop" in await failure(agent, "drag('#card', '#wall')")
    assert "is where it was" in await agent.run("await tab.drag('#wall', by=(20, 0))")
    assert "200 by 50 pixels" in await failure(agent, "click('#pad', at=(300, 10))")
    assert "outside the viewport" in await failure(agent, "click(at=(9000, 10))")

    assert "100px more above, 900px more below" in await agent.run("await tab.scroll('#feed', by=100)")
    assert "no further" in await agent.run("await tab.scroll('#feed', to='bottom'); await tab.scroll('#feed')")
    await agent.run("await tab.scroll(to='top'); usual = await tab.viewport()")
    assert await agent.value("await tab.viewport(400, 300)") == [400, 300]
    await agent.run("await tab.scroll(); assert await tab.js('scrollY') == 270")
    await agent.run("assert await tab.viewport(reset=True) == usual")


async def test_an_option_is_chosen_in_an_aria_list(at):
    agent = await at("/widgets")
    await agent.run(
        "await tab.select_option('label=Fruit', 'Apple'); await tab.select_option('#tags', ['Green', 'Blue'])"
    )
    chosen = "[fruit, ...tags.querySelectorAll('[aria-selected=true]')].map((each) => each.textContent)"
    assert await agent.value(f"await tab.js({chosen!r})") == ["Apple", "Green", "Blue"]
    assert "Pineapple | Apple" in await failure(agent, "select_option('#fruit', 'Fig', timeout=0.3)")
    assert "does not show it as chosen" in await failure(agent, "select_option('#fruit', 'Sold out')")
