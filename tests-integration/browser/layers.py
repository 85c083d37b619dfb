"""Has a person answer the pill while the page shows each of its `window.layers`."""

from harness import eventually

LAYERS = ["shadow", "stacked", "light", "menu", "cover", "trap"]
RESIZING = ["fullscreen", "video"]


async def answer_above_layers(agent, person, names, click_at):
    """Each layer opens after the question does, and so above it."""
    tab = await agent.value("tab.id")
    for name in names:
        await agent.run("await tab.reload()")
        asking = await agent.begin(f"await tab.choose('Under {name}?', ['Go'])")
        await eventually(lambda: person.sees(tab, "Go"))
        opening = f"(async () => {{ window.intact = await layers.{name}() }})()"
        opened = await person.call("Runtime.evaluate", tab, expression=opening, awaitPromise=True, userGesture=True)
        assert "exceptionDetails" not in opened, opened
        await eventually(lambda: _pill_is_on_top(person, tab))

        await click_at(tab, await person.aim(tab, "Go"))

        assert (await agent.task(asking, wait=20))["done"], name
        assert await person.js(tab, "intact()"), name


async def _pill_is_on_top(person, tab):
    await person.call("DOM.getDocument", tab, depth=0)
    for node in (await person.call("DOM.getTopLayerElements", tab))["nodeIds"][-1:]:
        return "panel asking" in (await person.call("DOM.getAttributes", tab, nodeId=node)).get("attributes", ())
    return False
