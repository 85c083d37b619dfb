"""Both kinds of the masker's errors, on model-labelled examples: `uv run benchmarks/masking_errors.py`.

The rules were fitted to `tuning`, which is also a test. `held_out` is the measure: fit no rule to it.
"""

import runpy
from pathlib import Path

import rig
from repld_kernel.masking import mask

SEEDS = range(20)
examples = runpy.run_path(str(Path(__file__).parents[1] / "tests-integration/masking/corpus.py"))["examples"]


def errors(name):
    drawn = [(each, mask(each.value, each.label)) for seed in SEEDS for each in examples(name, seed)]
    leaked = [each.leaks(shown) for each, shown in drawn if each.secrets]
    hidden = [shown != each.value for each, shown in drawn if not each.secrets]
    return [name, *(f"{sum(wrong) / len(wrong):.1%} of {len(wrong) // len(SEEDS)}" for wrong in (leaked, hidden))]


if __name__ == "__main__":
    rig.print_table(["Examples", "Secrets shown", "Harmless text masked"], [errors("tuning"), errors("held_out")])
