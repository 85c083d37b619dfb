"""Tasks in small apps, over several screens."""

import re

from miniwob_steps.forms import complete, pick_date
from miniwob_steps.player import task


def icon(name):
    return rf"clickable \({name}"


@task("email-inbox", "email-inbox-delete", "email-inbox-forward", "email-inbox-important", "email-inbox-reply")
async def email(p):
    sender = 'clickable "' + p.asked(r"email by (\S+)")
    if "trash" in p.goal or "star icon" in p.goal:
        await p.click(p.after(sender, icon("delete" if "trash" in p.goal else "star")))
        return
    await p.click(p.all(sender)[0])
    await p.click("text=Reply" if p.quoted else "text=Forward")
    await p.look()
    await p.type_text(p.ref("textbox"), p.quoted[0] if p.quoted else p.asked(r"email to ([\w-]+)"))
    await p.click(p.ref(icon("send")))


@task("social-media")
async def post(p):
    user, action = p.asked(r"(@\w+)") + r"\b", p.quoted[0]
    if action in ("Reply", "Retweet", "Like"):
        await p.click(p.after(user, icon(action.lower())))
    else:
        await p.click(p.after(user, icon("more")))
        await p.click(f'role=clickable[name*="{action}"]')


@task("social-media-all", "social-media-some")
async def posts(p):
    user, button = p.asked(r"(@\w+)"), icon(p.quoted[0].lower())
    buttons = re.findall(rf"(?s){user}\n.*?{button}[^\n]*\[(e\d+)\]", p.body)
    for ref in buttons[: None if " all " in p.goal else int(p.asked(r"on (\d+)"))]:
        await p.click(ref)
    await p.submit()


@task("search-engine")
async def search(p):
    page, place = divmod(int(p.asked(r"(\d+)\w\w search result")) - 1, 3)
    await p.type_text(p.ref("textbox"), p.quoted[0])
    await p.click(p.ref("button", "Search"))
    if page:
        await p.click(f'role=link[name="{page + 1}"]')
    await p.look()
    await p.click(p.all("link")[place])


@task("phone-book")
async def contact(p):
    name, detail = p.asked(r"Find (\S+) .* their (\w+)")
    for _ in range(10):
        if f'h2 "{name}"' in await p.look():
            break
        await p.click(p.ref("link", ">"))
    await p.click(p.after(detail.title() + ":", "clickable"))


def minutes(text):
    hours, rest = re.search(r"(\d+)h (\d+)m", text).groups()
    return int(hours) * 60 + int(rest)


async def book(p):
    offers = re.findall(r'(?s)(\d+h \d+m).*?button "Book [^$]*\$(\d+)" \[(e\d+)\]', await p.look())
    by_time = "shortest" in p.goal or "longest" in p.goal
    offers.sort(key=lambda offer: minutes(offer[0]) if by_time else int(offer[1]))
    await p.click(offers[-1 if "longest" in p.goal or "expensive" in p.goal else 0][2])


task("buy-ticket")(book)


@task("book-flight", "book-flight-nodelay")
async def flight(p):
    *places, date = p.asked(r"from: (.*) to: (.*) on ([\d/]+)")
    *fields, date_field = p.all("textbox")
    for field, place in zip(fields, places, strict=True):
        await complete(p, field, place, lambda name, place=place: place in name)
    await pick_date(p, date_field, date)
    await p.click("role=button[name=Search]")
    await book(p)


@task("order-food")
async def food(p):
    if "each item" in p.goal:
        buttons = [p.after(re.escape(name), r'clickable "\+"') for name in p.asked("item: (.*)").split(", ")]
    else:
        count, kind = p.asked(r"Order (\d+) items that are (.*?)\.?$")
        buttons = [p.after(f'image "{kind}"', r'clickable "\+"')] * int(count)
    for ref in buttons:
        await p.click(ref)
    await p.click("role=button")


@task("terminal")
async def terminal(p):
    field = p.ref("textbox")
    await p.type_text(field, "ls", enter=True)
    files = re.search(r"(?s)user\$ ls\s+(.*?)\s+user\$", await p.look())[1].split()
    ending = re.search(r"extension (\.\w+)", p.goal)
    doomed = next(name for name in files if (name.endswith(ending[1]) if ending else "." not in name))
    await p.type_text(field, f"rm {doomed}", enter=True)
