"""Tasks about finding the right thing to click."""

import re

from miniwob_steps.player import task


@task("click-test")
async def only_button(p):
    await p.click("role=button")


@task("click-test-2", "click-test-transfer", "click-button-sequence")
async def numbered_buttons(p):
    for name in re.findall("ONE|TWO", p.goal):
        await p.click(p.ref("button", name), at=(3, 3) if "sequence" in p.goal else None)


@task("click-button")
async def named_button(p):
    await p.click(p.ref("button", p.quoted[0]))


@task("click-link")
async def link(p):
    await p.click(p.ref("clickable", p.quoted[0]))


@task("click-checkboxes", "click-checkboxes-large", "click-checkboxes-transfer", "click-option")
async def boxes(p):
    for name in p.asked("Select (.*) and click").split(", "):
        if name != "nothing":
            await p.click(f'label="{name}"')
    await p.submit()


@task("click-collapsible", "click-collapsible-nodelay")
async def section(p):
    await p.click(p.ref("tab "))
    await p.click(p.ref("button", "Submit"))


@task("click-collapsible-2", "click-collapsible-2-nodelay", "click-tab-2", "click-tab-2-easy", "click-tab-2-hard")
async def link_in_a_section(p):
    wanted = f'clickable "{re.escape(p.quoted[0])}"'
    for tab in p.all("tab "):
        if p.all(wanted):
            break
        await p.click(tab)
        await p.look()
    await p.click(p.all(wanted)[0])


@task("click-tab")
async def tab(p):
    await p.click(p.ref("tab", p.asked(r"(Tab #\d)")))


@task("click-dialog", "click-dialog-2")
async def dialog(p):
    await p.click(p.ref("button", p.quoted[0].replace("x", "Close")))


@task("click-menu")
async def menu(p):
    *path, last = p.asked("Select (.*)").split(">")
    for name in path:
        await p.hover(f'role=menuitem[name="{name}"]')
    await p.click(f'role=menuitem[name="{last}"]')


@task("click-menu-2")
async def menu_with_icons(p):
    await p.click(p.ref("button", "Menu"))
    await p.hover("role=menuitem[name=Playback]")
    await p.wait_for("text=Prev")
    await p.look()
    if len(p.quoted) > 1:
        await p.click(p.ref("menuitem", p.quoted[1]))
    else:
        await p.click(re.search(rf"{p.asked(r'ui-icon-([a-z-]+)')}.*\[(e\d+)\]", p.body)[1])


@task("click-pie", "click-pie-nodelay")
async def pie(p):
    await p.click(p.all(r"clickable \(path [^)]*spreader")[0])
    await p.click(p.ref("clickable", p.quoted[0]))
    await p.wait_for("text=START")  # it takes the choice when the wheel has stopped


@task("click-widget")
async def widget(p):
    kind = p.quoted[0]
    await p.click(p.ref({"text": "textbox(?!.*multiline)", "textarea": "textbox(?=.*multiline)"}.get(kind, kind)))


@task("click-color")
async def colour(p):
    named = {
        "red": "255, 0, 0", "blue": "0, 0, 255", "olive": "128, 128, 0", "lime": "0, 255, 0", "black": "0, 0, 0",
        "white": "255, 255, 255", "grey": "128, 128, 128", "purple": "128, 0, 128", "orange": "255, 165, 0",
        "yellow": "255, 255, 0", "cyan": "0, 255, 255", "pink": "255, 192, 203", "magenta": "255, 0, 255",
    }  # fmt: skip
    word = re.search(r"the (\w+) colored", p.goal)
    wanted = named[word[1]] if word else re.search(r"rgb\((.*?)\)", p.body)[1]
    await p.click(p.all(rf"clickable \(color rgb\({wanted}\)")[0])


@task("click-shades")
async def shades(p):
    channel = ["red", "green", "blue"].index(p.asked(r"shades of (\w+)"))
    for *levels, ref in p.all(r"clickable \(rgb\((\d+), (\d+), (\d+)"):
        if int(levels[channel]) == max(map(int, levels)):
            await p.click(ref)
    await p.submit()


@task("identify-shape")
async def shape(p):
    figure = p.body.splitlines()[0]
    kinds = {
        r"\(rect": "Rectangle",
        r"\(circle": "Circle",
        r"\(polygon": "Triangle",
        r'^\w+ "\d|^\d': "Number",
        "": "Letter",
    }
    await p.click(p.ref("button", next(name for sign, name in kinds.items() if re.search(sign, figure))))


@task("grid-coordinate")
async def grid(p):
    await p.click(p.all(r"clickable \(circle \w+ " + re.escape(p.asked(r"(\(.*\))")))[0])


@task("ascending-numbers")
async def ascending(p):
    order = [number for number, _ in p.all(r'clickable "(\d)"')]
    await p.click(p.ref("clickable", min(order)))
    await p.look()  # the other numbers are now blank boxes
    for _, ref in sorted(zip([each for each in order if each != min(order)], p.all("clickable"), strict=True)):
        await p.click(ref)


@task("find-greatest")
async def greatest(p):
    await p.click(max(p.all(r'clickable "(\d+)"'), key=lambda card: int(card[0]))[1])
    await p.submit()


@task("focus-text", "focus-text-2")
async def focus(p):
    await p.click(p.all("textbox")[int(re.search(r"\d|$", p.goal)[0] or 1) - 1])


@task("odd-or-even")
async def parity(p):
    for odd, number, even in re.findall(r'"Odd" \[(e\d+)\]\n(-?\d+)\nbutton "Even" \[(e\d+)\]', p.body):
        await p.click(odd if int(number) % 2 else even)
    await p.submit()


@task("generate-number")
async def generate(p):
    bound = int(re.search(r"\d+|$", p.goal)[0] or 0)
    tests = {"less": bound.__gt__, "greater": bound.__lt__, "odd": lambda n: n % 2, "even": lambda n: n % 2 == 0}
    fits = next(test for word, test in tests.items() if word in p.goal)
    for _ in range(100):
        await p.click("text=Generate")
        await p.look()
        if fits(int(p.body.split()[0])):
            break
    await p.submit()


@task("navigate-tree")
async def file_tree(p):
    for _ in range(20):
        if found := p.all(f'clickable "{p.quoted[0]}"'):
            return await p.click(found[0])
        await p.click(p.all(r"clickable \([^)]*expandable")[0])
        await p.look()
    return None
