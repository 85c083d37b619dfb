import pytest

from browser.hurrying import shortened
from browser.layers import LAYERS, RESIZING, answer_above_layers
from harness import eventually

PILL = "document.querySelector('repld-pill')"


@pytest.fixture
async def pinned(at):
    """The agent, and the id of its pinned tab, whose page has a strict content policy."""
    agent = await at("/strict")
    await agent.run("await tab.pin('Ordering <b>stock</b>')")
    async with shortened(agent, "SETTLE_SECONDS", 0.2):
        yield agent, await agent.value("tab.id")


async def test_a_person_answers_on_the_pill_across_a_reload(pinned, person):
    agent, tab = pinned
    assert await person.sees(tab, "Ordering <b>stock</b>")
    asking = await agent.begin("await tab.choose('Which <i>size</i>?', ['2', '1'])")
    assert "pinned browser tab" in (await agent.push(kind="awaiting_human")).content
    await eventually(lambda: person.sees(tab, "Which <i>size</i>?"))

    await agent.run("await tab.click('p'); assert not (await tab.reload()).dialog")
    await person.click(tab, "1")

    assert (await agent.finished(asking))["text"].strip().endswith("'1'")


async def test_the_pill_answers_while_the_users_loop_is_blocked_and_a_modal_is_open(pinned, person):
    agent, tab = pinned
    await agent.run("await tab.js('(dialog) => dialog.showModal()', on='dialog')")
    asking = await agent.begin("await tab.confirm('Go?', timeout=600)")
    await agent.push(kind="awaiting_human")
    blocker = await agent.begin("import asyncio, time; await asyncio.sleep(0)\ntime.sleep(60)", at="time.sleep")

    await person.click(tab, "No")
    await eventually(lambda: _gone(person, tab, "Go?"))

    await agent.cancel(blocker)
    assert (await agent.finished(asking))["text"].strip().endswith("False")


async def test_a_question_that_slides_under_the_pointer_takes_no_click(pinned, person):
    agent, tab = pinned
    backup = await agent.begin("await tab.choose('Keep the backup?', ['Keep'])")
    orders = await agent.begin("await tab.choose('Delete all orders?', ['Delete', 'Leave'])")
    await person.aim(tab, "Delete")
    point = await person.aim(tab, "Keep")

    await person.call("Emulation.setVirtualTimePolicy", tab, policy="pause")
    press = {"button": "left", "clickCount": 1, **point}
    await person.call("Input.dispatchMouseEvent", tab, type="mousePressed", **press)
    await agent.cancel(backup)
    await eventually(lambda: _gone(person, tab, "Keep"))
    await person.call("Input.dispatchMouseEvent", tab, type="mouseReleased", **press)
    await person.click_at(tab, point)

    await person.call("Emulation.setVirtualTimePolicy", tab, policy="advance", budget=1000)
    assert abs((await person.aim(tab, "Delete"))["y"] - point["y"]) < 2
    await person.call("DOM.focus", tab, backendNodeId=(await person.sees(tab, "Leave"))["backendDOMNodeId"])
    await person.call("Input.dispatchKeyEvent", tab, type="keyDown", key="Enter", text="\r")
    assert (await agent.finished(orders))["text"].strip().endswith("'Leave'")


async def test_the_pill_answers_above_whatever_the_page_opens_and_closes_none_of_it(at, person):
    agent = await at("/layers")
    await agent.run("await tab.pin(guard_unload=False)")
    await answer_above_layers(agent, person, RESIZING, person.click_at)
    async with shortened(agent, "SETTLE_SECONDS", 0.2):
        await answer_above_layers(agent, person, LAYERS, person.click_at)


async def test_an_ask_accepts_a_tab_but_never_shows_on_its_pill(pinned, person):
    agent, tab = pinned
    asking = await agent.begin("await tab.ask('Your note?')")
    assert "gate answer" in (await agent.push("Your note?", kind="awaiting_human")).content
    later = await agent.begin("await confirm('Shown?', tab=tab)")
    await eventually(lambda: person.sees(tab, "Shown?"))
    assert not await person.sees(tab, "Your note?")
    for task_id in (asking, later):
        await agent.cancel(task_id)


async def test_neither_the_page_nor_the_agent_can_answer(pinned, person):
    agent, tab = pinned
    asking = await agent.begin("await confirm('Pay?', tab=tab)")
    await eventually(lambda: person.sees(tab, "Yes"))

    reach = f"{PILL}.click(); [{PILL}.shadowRoot, Object.keys(window).filter((name) => name.includes('repld'))]"
    assert await agent.value(f"await tab.js({reach!r})") == [None, []]
    for selector in ("role=button[name=Yes]", "repld-pill"):
        assert "only your human" in (await agent.exec(f"await tab.click({selector!r})")).text
    assert "Pay?" not in await agent.run("await tab.tree()")
    await person.call("DOM.focus", tab, backendNodeId=(await person.sees(tab, "Yes"))["backendDOMNodeId"])
    await agent.run("for key in ('Enter', 'Tab', 'Enter', 'Tab', 'Space'): await tab.key(key)")
    await agent.run("""
        await tab.js('''() => {
          const button = document.body.appendChild(document.createElement("button"));
          Object.assign(button, { id: "beneath", onclick: () => (window.hit = true) });
          button.style.cssText = `position: fixed; right: 150px; bottom: 58px; width: 80px; height: 30px`;
        }''')
        await tab.click("#beneath")
        assert await tab.js("hit")
    """)
    await person.click(tab, "Yes", count=2)
    await agent.run(f"await tab.js({PILL + '.remove()'!r})")

    await person.click(tab, "No")
    assert (await agent.finished(asking))["text"].strip().endswith("False")


async def test_the_pill_drops_a_gate_that_closes_elsewhere_and_goes_when_unpinned(pinned, person):
    agent, tab = pinned
    asking = await agent.begin("await confirm('Stale?', tab=tab)")
    await eventually(lambda: person.sees(tab, "Stale?"))
    await agent.cancel(asking)
    await eventually(lambda: _gone(person, tab, "Stale?"))

    await agent.run("await tab.unpin()")
    assert await person.js(tab, f"{PILL} === null")
    assert not [push for push in await agent.pushes_so_far() if push.meta["kind"] == "pin_lost"]


async def test_leaving_the_origin_loses_the_pin_and_pushes_the_command(pinned, person):
    agent, tab = pinned
    asking = await agent.begin("await confirm('Still there?', tab=tab)")
    gate = (await agent.push(kind="awaiting_human")).meta["gate_id"]

    await agent.run("await tab.navigate(OTHER + '/home')")

    assert "other.test" in (await agent.push(kind="pin_lost", target=tab)).content
    await agent.push(f"repld gate answer {gate}", kind="awaiting_human")
    assert await person.js(tab, f"{PILL} === null")
    await agent.cancel(asking)


async def test_a_person_is_asked_before_leaving_a_guarded_tab(pinned, person):
    agent, tab = pinned
    await agent.run("await tab.click('p'); await tab.pin()")
    await person.js(tab, "setTimeout(() => location.reload())")

    async def asked():
        return "dialog beforeunload" in await agent.run("tab")

    await eventually(asked)
    await agent.run("await tab.dialog(False); await tab.pin(guard_unload=False); await tab.js('location.reload()')")
    await agent.run("await tab.wait_for('p')")


async def _gone(person, tab, name):
    return not await person.sees(tab, name)
