"""The outline holds what a person sees, and no secret."""

import re

from browser.calls import failure

CONTENTS = r"""
link "View lamp" /lamp: Lamp, 2 left
button "Basket": 4 items
button "Line": textbox "Count"
clickable "Show more"
clickable (icon-bin)
Was ~~80~~, now 64, or 2^6 (new)
19.99 7
textbox "City" placeholder="Oslo"
textbox "Letter" = "Dear Kim,\nthanks\nagain"
textbox "Poem" = "one\ntwo" multiline
if a:
    b()
table
 - Day | In | Out
 - Mon |  | 5
 - ^ | a\|b | image (icon-bin)
 - Sum | < | 5
 - :  | button "Add" |
Box 1 2
checkbox "Dark mode" checked
button "Escapes"
group: button "Advanced" collapsed
textbox "Due" type=date
scrollable (100px more below): Feed
form: textbox "Labels"
switch "Wi-Fi" checked
"""


async def test_the_outline_holds_what_is_drawn_and_each_of_its_roles_is_a_selector(at):
    agent = await at("/contents")
    await agent.run("await tab.viewport(900, 1200)")
    tree = await agent.run("print(await tab.tree())")
    assert re.sub(r"(?<!-) \[e\d+\]|\[e\d+\]", "", tree).splitlines()[2:-1] == CONTENTS.strip().splitlines(), tree
    controls = re.findall(r'(?m)(?:^ *|: )([a-z]+)(?: ("[^"]*"))?[^\n:|]* \[e\d+\]', tree)
    selectors = [f"role={role}" + f"[name={name}]" * bool(name) for role, name in controls]
    assert len(selectors) > 15
    await agent.run(f"for each in {selectors!r}: await tab.wait_for(each, timeout=0)")
    for closed in ("In a drawer", "In a fold", "In the details"):
        await agent.run(f"await tab.wait_for('text={closed}', gone=True, timeout=0)")


async def test_roles_and_names_agree_with_chrome(browsing):
    for path in ("/form", "/home"):
        await browsing.run(f"tab = await browser.open(APP + {path!r})")
        pairs = await browsing.value("""[
            (node["role"]["value"], node["name"]["value"].strip())
            for node in (await tab.cdp("Accessibility.getFullAXTree"))["nodes"]
            if not node["ignored"] and node["role"]["type"] == "role"
        ]""")
        # Options, and the parts of a date field, are drawn by Chrome itself.
        theirs = re.compile("generic|option|spinbutton|picker")
        named = {f'role={role}[name="{name}"]' for role, name in pairs if name and not theirs.search(role + name)}
        assert len(named) > 8
        await browsing.run(f"for each in {sorted(named)!r}: await tab.wait_for(each, timeout=0)")


async def test_find_reaches_past_the_cut_of_a_list_and_keeps_the_header(at):
    agent = await at("/long?2000")
    tree = await agent.run("print(await tab.tree(find='item 1777'))")
    assert re.sub(r" \[e\d+\]", "", tree).splitlines()[2:5] == [
        "table",
        " - No | Item | Action",
        ' - 1777 | link "Item 1777" /item/1777 | button "Edit 1777"',
    ]
    assert re.search(r"The page scrolls: \d+px more below", tree)
    assert "No line holds 'zebra'" in await agent.run("await tab.tree(find='zebra')")


async def test_keys_are_masked_in_their_usual_layouts_and_ordinary_text_is_not(at):
    agent = await at("/keys")
    tree = await agent.run("await tab.tree()")
    assert not re.search("leak|4242 4242|918273", tree), tree
    for text in ("Business", "deploy | *** | 20270102-b7", "old | expired", "Choose a long one.", "pass: Gate 12"):
        assert text in tree
    assert "No line holds" in await agent.run("await tab.tree(find='leak9')")

    # A picture is the same whatever the secrets are, unless they are asked for, and leaves no trace in the page.
    await agent.run("""
        import asyncio
        async def pictures(word):
            await tab.js("(word) => document.body.innerHTML = document.body.innerHTML.replaceAll('leak', word)", word)
            await tab.js("document.body.style.fontFamily = 'monospace'; getSelection().selectAllChildren(chosen)")
            return await asyncio.gather(*(tab.screenshot(full_page=True, masked=each) for each in (False, True)))
        first, second = await pictures("leak"), await pictures("kale")
        assert first[1] == second[1] and len({*first, *second}) == 3
        assert await tab.js("[...CSS.highlights, ...document.adoptedStyleSheets, ...document.getAnimations()]") == []
    """)


async def test_a_page_too_large_to_search_is_pictured_a_window_at_a_time(at):
    agent = await at("/keys")
    await agent.run("""
        async def picture(key):
            html = f"<pre>token: {key * 4000}</pre>" + f"<p>{'word ' * 600}</p>" * 180
            await tab.js("(html) => void (document.body.innerHTML = html)", html)
            return await tab.screenshot()
        assert await picture("a1B2c3D4e5") == await picture("f6H7k8L9m0")
        await tab.js("void (document.body.textContent = 'word '.repeat(110_000))")
    """)
    assert "too large to search" in await failure(agent, "screenshot()")
