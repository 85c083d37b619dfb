"""The pill in a real window, clicked by the X server's pointer, above the dialogs of real libraries."""

import os
import subprocess

import pytest

from browser.layers import LAYERS, RESIZING, answer_above_layers
from harness.chromium import Chromium
from harness.installing import RESOLVED_AT, program, run

pytestmark = pytest.mark.heavy

LIBRARIES = """
import "@material/web/dialog/dialog.js";
import { createFocusTrap } from "focus-trap";

const add = (html) => (document.body.insertAdjacentHTML("beforeend", html), document.body.lastElementChild);
layers.material = async () => {
  const dialog = add('<md-dialog><form slot="content"><input></form></md-dialog>');
  await dialog.show();
  return () => dialog.open;
};
for (const [name, options] of Object.entries({ focusTrap: {}, dismissingTrap: { clickOutsideDeactivates: true } })) {
  layers[name] = () => {
    const trap = createFocusTrap(add("<div><input></div>"), { isolateSubtrees: true, ...options }).activate();
    return () => trap.active;
  };
}
"""


@pytest.fixture(scope="module")
def display():
    reading, writing = os.pipe()
    command = [program("Xvfb"), "-displayfd", str(writing), "-screen", "0", "1280x900x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, pass_fds=[writing], stderr=subprocess.DEVNULL) as server, open(reading) as number:
        os.close(writing)
        yield ":" + number.readline().strip()
        server.terminate()


@pytest.fixture(scope="module")
def chromium(display):
    with Chromium("--window-size=1280,900", "--window-position=0,0", display=display) as chromium:
        yield chromium


async def test_a_real_pointer_answers_above_every_layer(at, person, display, tmp_path):
    packages = ["@material/web", "focus-trap", "esbuild"]
    run(program("npm"), "install", "--prefix", tmp_path, "--before", RESOLVED_AT, *packages)
    (tmp_path / "libraries.js").write_text(LIBRARIES)
    bundle = run(tmp_path / "node_modules/.bin/esbuild", "--bundle", "libraries.js", cwd=tmp_path)
    agent = await at("/layers")
    await agent.run("await tab.pin(guard_unload=False)")
    source = f"addEventListener('DOMContentLoaded', () => {{ {bundle} }})"
    await person.call("Page.enable", tab := await agent.value("tab.id"))
    await person.call("Page.addScriptToEvaluateOnNewDocument", tab, source=source)

    async def click_at(tab, point):
        # The bars are all at the top, apart from a border that is the same on the other three sides.
        border = await person.js(tab, "(outerWidth - innerWidth) / 2")
        left, top = await person.js(tab, f"[screenX + {border}, screenY + outerHeight - innerHeight - {border}]")
        place = [str(round(each)) for each in (left + point["x"], top + point["y"])]
        run(program("xdotool"), "mousemove", *place, "click", "1", env=os.environ | {"DISPLAY": display})

    await answer_above_layers(agent, person, [*LAYERS, *RESIZING, "material", "focusTrap", "dismissingTrap"], click_at)
