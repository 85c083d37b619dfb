"""The text of `repld.state()`: all that an agent needs to pick up where it left off, within a bound."""

from __future__ import annotations

import sys
from heapq import nlargest
from itertools import islice

from repld_kernel import clock
from repld_kernel.bearings import variables
from repld_kernel.client.project import named_kernels
from repld_kernel.handle import Kernel
from repld_kernel.paths import working_directory
from repld_kernel.protocol.state import Health
from repld_kernel.protocol.views import Variable
from repld_kernel.records.preview import one_line
from repld_kernel.savefiles.folder import SaveFolder
from repld_kernel.tasks.task import current_task
from repld_kernel.wording import ago, as_of, in_bytes, listed
from repld_kernel.work.imports import import_of
from repld_kernel.work.namespace import Namespace
from repld_kernel.work.sizes import measure

_VARIABLE_CHARS = 4000
# Only the newest variables are measured with care.
_NEWEST = 100
_GLANCE_VISITS = 100
_WORTH_SAYING_BYTES = 100 * 1024
_LARGEST = 10
_EXAMINED = 2000
_NAME_CHARS = 60


def describe(kernel: Kernel, health: Health) -> str:
    lines = [
        _heading(kernel, health),
        *_variables(kernel),
        *_running(kernel),
        *_failure(kernel),
        *_saves(kernel, health),
    ]
    if others := [name for name in named_kernels(kernel.project) if name != kernel.paths.kernel]:
        lines.append(f"Named kernels: {', '.join(others)}")
    return "\n".join(lines)


def _heading(kernel: Kernel, health: Health) -> str:
    memory, name = health["memory"], kernel.paths.kernel
    left = "" if memory["available"] is None else f", {in_bytes(memory['available'])} free"
    return (
        f"{f'Kernel {name}: ' if name else ''}Python {sys.version.split()[0]} ({sys.executable}) "
        f"in {working_directory() or 'a deleted folder'}; {in_bytes(memory['used'])} used{left}"
    )


def _variables(kernel: Kernel) -> list[str]:
    namespace, imports, values = kernel.namespace, [], {}
    examined, unexamined = _both_ends(namespace)
    for name, value in examined.items():
        if source := import_of(name, value, namespace.authors.of(name, value).imports):
            original = source.attribute or source.module
            imports.append(one_line(name if name == original else f"{original} as {name}", _NAME_CHARS))
        else:
            values[name] = value
    sizes = {
        name: measure(value, variables.VISITS if age < _NEWEST else _GLANCE_VISITS).bytes
        for age, (name, value) in enumerate(reversed(values.items()))
    }
    largest = [name for name in nlargest(_LARGEST, sizes, sizes.__getitem__) if sizes[name] >= _WORTH_SAYING_BYTES]
    shown, room = {}, _VARIABLE_CHARS
    for name in dict.fromkeys([*largest, *reversed(values)]):
        line = _line(variables.describe(namespace, name, values[name], sizes[name]))
        if (room := room - len(line) - 1) < 0:
            break
        shown[name] = line
    lines = [f"Imports: {listed(imports, 30)}"] if imports else []
    lines += [shown[name] for name in values if name in shown] or ["No variables yet."]
    if rest := [one_line(name, 24) for name in reversed(values) if name not in shown]:
        lines.append(f"Also: {listed(rest + [''] * unexamined, 30)}")
    return lines


def _both_ends(namespace: Namespace) -> tuple[dict[str, object], int]:
    """Among very many variables, the oldest tend to be the imports and the data, and the newest the work in hand.

    Returns those, and how many lie between.
    """
    names = namespace.names
    # Each `list` is one C call, during which no other thread can change the names.
    ends = dict(list(islice(names.items(), _EXAMINED)) + list(islice(reversed(names.items()), _EXAMINED))[::-1])
    return {name: value for name, value in ends.items() if namespace.is_variable(name, value)}, len(names) - len(ends)


def _failure(kernel: Kernel) -> list[str]:
    if (latest := kernel.failures.latest) is None:
        return []
    local = [pair for place in latest.places for pair in place.local_values().items() if pair[0].isidentifier()]
    names = listed(list(dict.fromkeys(name for name, _ in local)), _LARGEST) or "no locals"
    # Count only the memory that the failure alone keeps alive, not values that a variable also holds.
    held = {id(value) for value in kernel.namespace.variables().values()}
    size = measure([value for _, value in local if id(value) not in held]).bytes
    return [f'at="error" is {one_line(latest.headline, 80)}, at {latest.places[0]}. It holds {names}: {in_bytes(size)}']


def _line(variable: Variable) -> str:
    size = in_bytes(variable["bytes"]) if variable["bytes"] >= _WORTH_SAYING_BYTES else ""
    facts = ", ".join(filter(None, [variable["size"], size, variable["detail"]]))
    author = ", ".join(filter(None, [variable["place"], variable["client"]]))
    return " ".join(
        filter(None, [f"{one_line(variable['name'], _NAME_CHARS)}:", variable["type"], facts, f"[{author}]"])
    )


def _running(kernel: Kernel) -> list[str]:
    tasks = [
        f"{task.id} ({task.kind}: {one_line(task.label, 40)}; {task.state}, {clock.now() - task.started:.0f} s)"
        for task in kernel.stacks()
        if task is not current_task.get()
    ]
    return [f"Running: {listed(tasks, 8)}"] if tasks else []


def _saves(kernel: Kernel, health: Health) -> list[str]:
    lines = []
    views = SaveFolder(kernel.project).views()[::-1]
    if named := [view for view in views if not view["automatic"]]:
        facts = [f"{view['name']} ({in_bytes(view['bytes'])}, {ago(view['time'])})" for view in named]
        lines.append(f"Checkpoints: {listed(facts, 8)}")
    if save := health["last_save"]:
        lines.append(f"Saved {as_of(save['cell'])}, {ago(save['time'])}.")
    elif left := next((view for view in views if view["automatic"] and view["kernel"] == kernel.paths.kernel), None):
        names = listed([one_line(name, 24) for name in left["variables"]], 8)
        lines.append(f"repld.restore() brings back what an earlier kernel saved {ago(left['time'])}: {names}")
    return lines
