"""Tasks about dragging."""

import re

from miniwob_steps.player import task


def items(p):
    return re.findall(r"(?m)^ *- (\S+)$", p.body)


async def move(p, names, start, end):
    if start != end:
        await p.drag(f'text="{names[start]}"', f'text="{names[end]}"')


@task("drag-items")
async def reorder(p):
    names = items(p)
    start = names.index(p.asked(r"Drag (\S+)"))
    ends = {"top": 0, "bottom": len(names) - 1, "up by": start - 1, "down by": start + 1}
    end = next((place for words, place in ends.items() if f" {words}" in p.goal), None)
    await move(p, names, start, int(p.asked(r"(\d)")) - 1 if end is None else end)


@task("drag-items-grid")
async def grid(p):
    names = items(p)
    name, where = p.asked(r"Drag (\S+) (.*)")
    start = names.index(name)
    if "by one" in where:
        end = start + {"up": -3, "down": 3, "left": -1, "right": 1}[where.split()[0]]
    else:
        end = 4 + 3 * (("bottom" in where) - ("top" in where)) + ("right" in where) - ("left" in where)
    await move(p, names, start, end)


@task("drag-sort-numbers")
async def sort(p):
    for place, number in enumerate(sorted(items(p), key=int)):
        await p.look()
        await move(p, items(p), items(p).index(number, place), place)
    await p.submit()


@task("drag-box")
async def box(p):
    await p.drag(p.ref(r"\w+", "s"), p.ref(r"\w+", "L"))
    await p.submit()


@task("resize-textarea")
async def resize(p):
    pixels = 15 if "larger" in p.goal else -15
    await p.drag(p.all("draggable")[-1], by=(0, pixels) if "height" in p.goal else (pixels, 0))
    await p.submit()
