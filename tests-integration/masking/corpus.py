"""Reads the model-labelled examples beside this file.

One example is a line: a text, or `label ⇒ value`. What stands in «» is a secret, and the rest is not. `⟨hex32⟩` is
drawn at random, so that no file holds a string that passes for a real key, and `⏎` is a line break.
"""

import random
import re
import string
from pathlib import Path
from typing import NamedTuple

_MIXED = string.ascii_letters + string.digits
_ALPHABETS = {
    "hex": "0123456789abcdef",
    "mixed": _MIXED,
    "url": _MIXED + "-_",
    "base": _MIXED + "+/",
    "upper": string.ascii_uppercase + "234567",
    "lower": string.ascii_lowercase + string.digits,
    "digits": string.digits,
}


class Example(NamedTuple):
    line: str
    label: str
    value: str
    secrets: list[str]

    def leaks(self, shown):
        """Whether eight characters in a row of a secret, or all of a shorter one, can still be read."""
        return any(each[at : at + 8] in shown for each in self.secrets for at in range(max(len(each) - 7, 1)))


def examples(name, seed):
    draw = random.Random(seed).choices
    for line in (Path(__file__).parent / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        drawn = re.sub(r"⟨([a-z]+)(\d+)⟩", lambda found: "".join(draw(_ALPHABETS[found[1]], k=int(found[2]))), line)
        label, _, value = drawn.replace("⏎", "\n").rpartition(" ⇒ ")
        yield Example(line, label, re.sub("[«»]", "", value), re.findall("«([^»]*)»", value))
