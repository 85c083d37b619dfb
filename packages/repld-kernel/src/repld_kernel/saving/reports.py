"""What a save or a restore tells its caller."""

from __future__ import annotations

from dataclasses import dataclass, field

from repld_kernel.errors import RepldError
from repld_kernel.execution import tracebacks
from repld_kernel.records.preview import one_line
from repld_kernel.savefiles.layout import Index, Older, count_variables
from repld_kernel.wording import counted, listed

_NAMES = 30
_REASONS = 15


@dataclass
class Outcome:
    """Of a restore."""

    index: Index
    restored: dict[str, Older] = field(default_factory=dict)
    """Each variable, with the save that it came from."""
    replaced: list[str] = field(default_factory=list)
    dated: dict[str, int] = field(default_factory=dict)
    """The variables that came from an earlier save, each with that save's cell."""
    failed: dict[str, str] = field(default_factory=dict)
    outdated: dict[str, list[str]] = field(default_factory=dict)
    """Definitions that have been edited since, under the first variable that brought each."""
    made_by_init: list[str] = field(default_factory=list)
    lost_in_modules: list[str] = field(default_factory=list)


def of_kernel(place: str, pid: int) -> str:
    """A cell's name as it reads in a later kernel, whose cells have the same numbers."""
    return place if " of kernel " in place else f"{place} of kernel {pid}"


def reason_of(error: Exception) -> str:
    text = str(error) if isinstance(error, RepldError) else tracebacks.describe(error).headline
    return one_line(text.removeprefix("TypeError: "), 160)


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


def set_in_modules(title: str, names: list[str]) -> list[str]:
    return [f"{title} {listed(names, _NAMES)}: changed inside a module, which is imported afresh"] if names else []


def restored(outcome: Outcome, source: str) -> str:
    entries = outcome.index["variables"]
    names = [name for name in entries if name in outcome.restored]
    shown = sorted(names, key=lambda name: "module" in entries[name])
    count = count_variables(outcome.index, names)
    lines = [f"Restored {counted(count, 'variable')}{source}: {listed(shown, _NAMES)}".removesuffix(": ")]
    if outcome.dated:
        dated = [f"{name} (cell {cell})" for name, cell in outcome.dated.items()]
        lines.append(f"From an earlier save, so without any change since: {listed(dated, _NAMES)}")
    if outcome.outdated:
        old = [f"{listed(definitions, 3)} (in {name})" for name, definitions in outcome.outdated.items()]
        lines.append(f"Older than their files, so make again whatever holds them: {listed(old, _NAMES)}")
    if copies := [f"{name} ({entries[name]['copy_of']})" for name in names if "copy_of" in entries[name]]:
        lines.append(f"Now copies, which their modules no longer share: {listed(copies, _NAMES)}")
    if cached := [name for name in names if entries[name].get("had_cache") and "part" in entries[name]]:
        lines.append(f"Their caches are empty again: {listed(cached, _NAMES)}")
    if outcome.replaced:
        lines.append(f"That replaced this kernel's own {listed(outcome.replaced, _NAMES)}")
    if outcome.made_by_init:
        lines.append(f"Left as repld_init.py made them: {listed(outcome.made_by_init, _NAMES)}")
    lines += failures("Not restored:", outcome.failed, outcome.index)
    return "\n".join(lines + set_in_modules("Not restored:", outcome.lost_in_modules))
