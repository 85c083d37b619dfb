"""Files as the first release wrote them open whole. Never edit these samples to make a test pass."""

import hashlib
import json

LINKS = r"""{
  "_units": "SANDBOX/caf\u00e9/gists/_units.py",
  "weather": "SANDBOX/caf\u00e9/gists/weather.py"
}
"""
REGISTRY = r"""{
  "weather": {
    "description": "V\u00e6r i Troms\u00f8.",
    "last_used": "2027-01-02T17:29:12+00:00",
    "path": "SANDBOX/caf\u00e9/gists/weather.py",
    "project": "SANDBOX/caf\u00e9"
  }
}
"""
HISTORY = """
# 2027-01-02 17:29:14.952756
+city = "Tromsø"

# 2027-01-02 17:29:14.952808
+def f():
+    return 21
"""


def test_the_registry_and_the_links(project):
    def stored(sample):
        return sample.replace("SANDBOX", str(project.sandbox))

    owner = project.sibling("café")
    owner.write("gists/weather.py", '"""Vær i Tromsø."""\nfrom _units import C')
    owner.write("gists/_units.py", "C = 21")
    registry = project.write(project.home / ".config/repld/gist-registry.json", stored(REGISTRY))
    [listed] = json.loads(project.cli("gist", "list", "--json", check=0).stdout)
    assert (listed["name"], listed["origin"], listed["description"]) == ("weather", "linkable", "Vær i Tromsø.")

    project.cli("gist", "new", "another", check=0)
    assert json.loads(registry.read_text()).keys() == {"another", "weather"}
    assert json.loads(registry.read_text())["weather"] == json.loads(stored(REGISTRY))["weather"]

    project.write("gists/.links", stored(LINKS))
    assert project.cli("exec", "import weather; weather.C", check=0).stdout == "21\n"


async def test_the_panes_history(project, open_pane):
    name = hashlib.blake2s(bytes(project.path), digest_size=8).hexdigest()
    project.write(project.home / ".local/state/repld/history" / name, HISTORY)
    pane = await open_pane(project)
    pane.press("Up")
    await pane.ends_with("return 21")
    pane.press("Up", "Up")
    await pane.ends_with('>>> city = "Tromsø"')
