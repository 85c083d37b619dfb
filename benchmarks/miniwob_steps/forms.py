"""Tasks about reading, typing and choosing."""

import calendar
import re
from datetime import datetime

from miniwob_steps.player import task


@task("enter-text", "enter-text-dynamic")
async def text(p):
    await p.answer(p.quoted[0])


@task("enter-text-2")
async def cased(p):
    await p.answer(p.quoted[0].upper() if "upper" in p.goal else p.quoted[0].lower())


@task("enter-password")
async def password(p):
    for field in p.all("textbox"):
        await p.type_text(field, p.quoted[0])
    await p.submit()


@task("enter-date")
async def date(p):
    await p.answer(datetime.strptime(p.asked(r"([\d/]{10})"), "%m/%d/%Y").date())


@task("enter-time")
async def time(p):
    await p.answer(datetime.strptime(p.asked(r"(\d+:\d+\s[AP]M)"), "%I:%M %p").strftime("%H:%M"))


@task("login-user", "login-user-popup")
async def login(p):
    for field, value in zip(p.all("textbox"), p.quoted, strict=True):
        await p.click(field)
        if "Cancel" in await p.look():
            await p.click("role=button[name=Cancel]")
        await p.type_text(field, value)
    await p.click("role=button")


@task("choose-list", "click-scroll-list")
async def options(p):
    await p.select_option(p.ref("(?:combobox|listbox)"), p.asked("Select (.*) from the").split(", "))
    await p.submit()


async def pick_date(p, field, wanted):
    month, day, year = map(int, wanted.split("/"))
    await p.click(field)
    for _ in range(24):
        name, shown_year = re.search(rf"({'|'.join(calendar.month_name[1:])})\s(\d{{4}})", await p.look()).groups()
        ahead = (year - int(shown_year)) * 12 + month - list(calendar.month_name).index(name)
        if not ahead:
            break
        await p.click("text=Next" if ahead > 0 else "text=Prev")
    await p.click(p.ref("link", str(day)))


@task("choose-date", "choose-date-easy", "choose-date-medium")
async def datepicker(p):
    await pick_date(p, p.ref("textbox"), p.asked(r"([\d/]{10})"))
    await p.submit()


@task("copy-paste", "copy-paste-2")
async def copy(p):
    sources, target = p.all("textbox.* multiline"), p.ref("textbox(?!.* multiline)")
    source = sources[int(re.search(r"\d|$", p.goal)[0] or 1) - 1]
    for keys, field in (("Control+a", source), ("Control+c", source), ("Control+v", target)):
        await p.key(keys, field)
    await p.submit()


@task("find-word")
async def word(p):
    place = int(re.search(r"\d+|$", p.goal)[0] or 0) - 1
    await p.answer(re.sub(r"\W", "", p.body.splitlines()[0].split()[place]))


@task("scroll-text")
async def last_word(p):
    words = re.search(r'= "(.*)"', p.body)[1].split()
    await p.answer(words[-1 if "last" in p.goal else 0].strip("."))


@task("scroll-text-2")
async def scroll(p):
    await p.scroll(p.ref("textbox"), to=p.asked("(top|bottom)"))
    await p.submit()


@task("sign-agreement")
async def agreement(p):
    if not p.quoted:
        return await p.click("text=Cancel")
    await p.scroll(p.ref("textbox"), to="bottom")
    await p.type_text(p.all("textbox")[-1], p.quoted[0])
    return await p.click(p.ref("button", p.quoted[1]))


@task("text-transform")
async def captcha(p):
    await p.answer(p.body.splitlines()[0].replace(" ", ""))


@task("read-table", "read-table-2")
async def table(p):
    values = dict(re.findall(r"- (.*) \| (.*)", p.body))
    labels = re.findall(r"(?m)^(.*):$", p.body) or [p.asked("value of (.*) into")]
    for label, field in zip(labels, p.all("textbox"), strict=True):
        await p.type_text(field, values[label])
    await p.submit()


@task("simple-arithmetic")
async def arithmetic(p):
    left, sign, right = re.match(r"(-?\d+) (.) (-?\d+)", p.body).groups()
    await p.answer({"+": int.__add__, "-": int.__sub__, "x": int.__mul__}[sign](int(left), int(right)))


@task("simple-algebra")
async def algebra(p):
    left, sign, right, total = re.match(r"(\w+) (.) (\w+) = (-?\d+)", p.body).groups()
    known = int(right if left == "x" else left)
    await p.answer(int(total) - known if sign == "+" else int(total) + known if left == "x" else known - int(total))


@task("guess-number")
async def guess(p):
    for number in range(10):
        await p.answer(number)
        if "higher" not in await p.look():
            break


@task("multi-layouts", "multi-orderings")
async def movie(p):
    values = p.asked(r"for (.*) movies directed by (.*) from year (\d+)")
    places = [re.search(label, p.body, re.I).start() for label in ("genre", "director", "year|date")]
    for (_, value), field in zip(sorted(zip(places, values, strict=True)), p.all("textbox"), strict=True):
        await p.type_text(field, value)
    await p.click(p.all("(?:button|clickable)")[-1])


async def slide(p, handle, steps):
    for _ in range(abs(steps)):
        await p.key("ArrowRight" if steps > 0 else "ArrowLeft", handle)


@task("use-slider", "use-slider-2", "form-sequence")
async def sliders(p):
    handles = re.findall(r"slider-handle.*\[(e\d+)\]\n(-?\d+)", p.body)
    for (handle, now), wanted in zip(handles, re.findall(r"-?\d+", p.goal), strict=False):
        await slide(p, handle, int(wanted) - int(now))
    if "checkbox" in p.goal:
        await p.click(p.all("checkbox")[int(p.asked(r"(\d)\w\w checkbox")) - 1])
    await p.submit()


@task("form-sequence-2")
async def radio_and_field(p):
    radio, field = p.asked(r"(\d)\w\w radio.*(\d)\w\w textbox")
    await p.click(p.all("radio")[int(radio) - 1])
    await p.type_text(p.all("textbox")[int(field) - 1], p.quoted[0])
    await p.submit()


@task("form-sequence-3")
async def custom_dropdown(p):
    await p.click("text=▾")
    await p.click("text=" + p.asked("Choose (.*) from"))
    await p.click(p.ref("button", p.quoted[0]))


@task("use-spinner")
async def spinner(p):
    wanted = int(p.asked(r"(-?\d+)"))
    up, down = p.all("(?:clickable|button)")[:2]
    for _ in range(abs(wanted)):
        await p.click(up if wanted > 0 else down)
    await p.submit()


async def complete(p, field, start, fits):
    await p.type_text(field, start)
    await p.wait_for("role=list")
    await p.look()
    await p.click(next(ref for name, ref in p.all(r'clickable "([^"]*)"') if fits(name)))


@task("use-autocomplete", "use-autocomplete-nodelay")
async def autocomplete(p):
    start, end = [*p.quoted, ""][:2]
    await complete(p, p.ref("textbox"), start, lambda name: name.startswith(start) and name.endswith(end))
    await p.submit()
