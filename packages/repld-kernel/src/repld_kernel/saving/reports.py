"""What a save or a restore tells its caller."""

from __future__ import annotations

from repld_kernel.savefiles.layout import Index
from repld_kernel.saving.restoring import Outcome
from repld_kernel.wording import counted, listed

_NAMES = 30
_REASONS = 15


def saved_names(index: Index) -> list[str]:
    return [name for name, entry in index["variables"].items() if "left_out" not in entry]


def left_out(index: Index) -> dict[str, str]:
    return {name: entry["left_out"] for name, entry in index["variables"].items() if "left_out" in entry}


def failures(title: str, reasons: dict[str, str], index: Index) -> list[str]:
    """A line for each reason, which names its variables and the cells that made them."""
    grouped: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        grouped.setdefault(reason, []).append(f"{name} ({index['variables'][name]['place']})")
    groups = list(grouped.items())
    lines = [f"{title} {listed(names, _NAMES)}: {reason}" for reason, names in groups[:_REASONS]]
    if rest := [name for _, names in groups[_REASONS:] for name in names]:
        lines.append(f"{title} {listed(rest, _NAMES)}")
    return lines


def set_in_modules(title: str, index: Index) -> list[str]:
    names = index.get("set_in_modules")
    return [f"{title} {listed(names, _NAMES)}: set inside a module, which is imported afresh"] if names else []


def restored(outcome: Outcome, source: str) -> str:
    entries = outcome.index["variables"]
    names = [name for name in entries if name in outcome.restored]
    shown = sorted(names, key=lambda name: "module" in entries[name])
    lines = [f"Restored {counted(len(names), 'variable')}{source}: {listed(shown, _NAMES)}".removesuffix(": ")]
    if outcome.dated:
        dated = [f"{name} (cell {cell})" for name, cell in outcome.dated.items()]
        lines.append(f"From an earlier save, so without any change since: {listed(dated, _NAMES)}")
    if outcome.outdated:
        old = [f"{listed(definitions, 3)} (in {name})" for name, definitions in outcome.outdated.items()]
        lines.append(f"Older than their files, so make again whatever holds them: {listed(old, _NAMES)}")
    if outcome.replaced:
        lines.append(f"That replaced this kernel's own {listed(outcome.replaced, _NAMES)}")
    if outcome.made_by_init:
        lines.append(f"Left as repld_init.py made them: {listed(outcome.made_by_init, _NAMES)}")
    return "\n".join(lines + failures("Not restored:", outcome.failed, outcome.index))
