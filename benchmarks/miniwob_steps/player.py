"""Runs one episode. A script gets a `Player`, which offers the outline and the actions, and takes no CSS."""

import re
from functools import partial

TASKS = {}

_ACTIONS = {"click", "hover", "type_text", "select_option", "drag", "scroll", "wait_for"}
_SELECTOR = re.compile(r"e\d+$|(text|label|role)=")
_START = """(seed) => {
  Math.seedrandom(seed);
  core.EPISODE_MAX_TIME = 1e6;
  core.startEpisodeReal();
  for (const overlay of ["reward-display", "click-canvas"]) document.getElementById(overlay).style.display = "none";
}"""


def task(*names):
    def register(script):
        TASKS.update(dict.fromkeys(names, script))
        return script

    return register


async def play(tab, page, name, seed):
    await tab.navigate(page)
    await tab.js(_START, f"seed {seed}")  # the generator takes "2" and "22" for one seed
    player = Player(tab)
    try:
        await player.look()
        player.goal = player.text.splitlines()[0]
        if "***" in player.goal:  # the outline masks a password, which the agent's human would have given it
            player.goal = str(await tab.js("document.getElementById('query').innerText"))
        await TASKS[name](player)
    except Exception as error:
        return f"{type(error).__name__}: {error} ({player.goal})"
    is_done, reward = await tab.js("[WOB_DONE_GLOBAL, WOB_RAW_REWARD_GLOBAL]")
    return "solved" if is_done and reward == 1 else f"reward {reward if is_done else None} ({player.goal})"


class Player:
    def __init__(self, tab):
        self._tab = tab
        self.text = self.goal = ""

    def __getattr__(self, action):
        if action not in _ACTIONS:
            raise AttributeError(action)
        return partial(self._act, action)

    async def look(self):
        outline = await self._tab.tree(items=200, chars=20_000)
        self.text = outline.partition("</page-content>")[0].split("\n", 2)[2]
        return self.text

    @property
    def body(self):
        return self.text.partition("\n")[2]

    def asked(self, pattern):
        """The group, or groups, of a pattern in the task's instruction."""
        groups = re.search(pattern, self.goal).groups()
        return groups[0] if len(groups) == 1 else groups

    @property
    def quoted(self):
        return re.findall(r'"([^"]*)"', self.goal)

    def all(self, pattern):
        """For each element whose line starts so: the pattern's groups, if it has any, and then the ref."""
        return re.findall(rf"(?m)(?:^ *|: |\| |- ){pattern}[^\n\[]*\[(e\d+)\]", self.body)

    def ref(self, role, name=None):
        return self.all(role if name is None else f'{role} "{re.escape(name)}"')[0]

    def after(self, text, role):
        """The first element of a role that follows a text."""
        return re.search(rf"(?s){text}.*?{role}[^\n\[]*\[(e\d+)\]", self.body)[1]

    async def key(self, keys, ref):
        await self._tab.key(keys, self._allowed(ref))

    async def submit(self):
        await self.click("text=Submit")

    async def answer(self, text):
        await self.type_text(self.all("(?:textbox|spinbutton)")[-1], str(text))
        await self.submit()

    async def _act(self, action, selector, *arguments, **options):
        if action == "drag" and arguments:
            self._allowed(arguments[0])
        return await getattr(self._tab, action)(self._allowed(selector), *arguments, **options)

    def _allowed(self, selector):
        assert _SELECTOR.match(selector), f"{selector!r} does not come from the outline"
        return selector
