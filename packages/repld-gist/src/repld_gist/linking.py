"""Makes another project's gist importable here, by an entry in `gists/.links`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from repld_gist import catalog, store
from repld_gist.concrete import source_of
from repld_gist.errors import GistError
from repld_gist.folders import StrPath, global_folder, local_folder, project_of
from repld_gist.source import imported_names, read_bytes


class Added(NamedTuple):
    links: dict[str, str]
    """The gist and then the siblings that it imports, with their paths."""
    warnings: list[str]


def add(project: StrPath, name: str, origin: str | None = None, *, force: bool = False) -> Added:
    """Link a gist and its siblings. `origin` is the folder, or just the folder's name, of the project that has it.

    If a sibling's name is taken here, some gist would run with the wrong code, which only `force` allows.
    """
    if conflict := catalog.name_conflict(name, project):
        raise GistError(f"Cannot link that gist: {conflict}.")
    present = catalog.first_file(project, name)
    if present and present.origin == "local":
        raise GistError(f"This project has its own {present.path}, which would hide the link. Rename or delete it.")
    relinking = present is not None and present.origin == "linked" and origin is None
    path = present.path if present and relinking else _locate(project, name, origin)
    added = Added({}, [])
    wanted = _with_siblings(project, name, path, added.warnings)
    # When a link moves to another project, the siblings that came with it move too.
    earlier = _with_siblings(project, name, present.path, []) if present and present.origin == "linked" else {}
    with store.editing_links(project) as links:
        for each, target in wanted.items():
            is_free = each == name or (each in earlier and links.get(each) == earlier[each])
            obstacle, can_link = (None, True) if is_free else _obstacle(project, each, target)
            if obstacle:
                clash = f"{name} needs {target}, but {obstacle}."
                if not force:
                    raise GistError(f"{clash} Nothing was linked. Rename one of them, or pass --force to accept that.")
                added.warnings.append(clash)
            if can_link:
                links[each] = added.links[each] = target
    return added


def remove(project: StrPath, names: Sequence[str]) -> dict[str, str]:
    """Unlink all of `names` or none, and return their paths. No gist's file is touched."""
    linked = store.read_links(project)
    for name in names:
        if name not in linked:
            gist = catalog.first_file(project, name)
            advice = f"To remove the {gist.origin} gist, delete {gist.path}." if gist else "See `repld gist list`."
            raise GistError(f"{name!r} is not linked here. {advice}")
    if names:
        with store.editing_links(project) as links:
            for name in names:
                links.pop(name, None)
    return {name: linked[name] for name in names}


def linkable(project: StrPath) -> list[store.Registered]:
    """The registered gists that still exist, and that this project does not have."""
    own = [local_folder(project), global_folder(), *store.read_links(project).values()]
    here = set(map(os.path.realpath, own))
    return [
        gist
        for _, gists in sorted(store.read_registry().items())
        for gist in gists
        if os.path.isfile(gist.path) and here.isdisjoint(map(os.path.realpath, (gist.path, os.path.dirname(gist.path))))
    ]


def _locate(project: StrPath, name: str, origin: str | None) -> str:
    if origin is not None:
        # It need not be registered: no kernel may have run there yet.
        direct = catalog.first_file(os.path.realpath(os.path.expanduser(origin)), name)
        if direct and direct.origin == "local":
            return direct.path
    known = [each for each in store.read_registry().get(name, []) if os.path.isfile(each.path)]
    known = [each for each in known if os.path.dirname(each.path) != global_folder()]
    chosen = [each for each in known if origin is None or _is_named(each.project, origin)]
    if len({os.path.realpath(each.path) for each in chosen}) == 1:
        return chosen[0].path
    options = ", ".join(each.project or project_of(each.path) for each in chosen or known)
    if chosen:
        raise GistError(f"Several projects have a gist {name}: {options}. Choose one with --from PROJECT.")
    if origin is not None:
        raise GistError(f"{origin} has no gist {name}. " + (f"These do: {options}." if known else "Check --from."))
    if present := catalog.first_file(project, name):
        raise GistError(f"{present.path} is global, so it needs no link. Just import it.")
    raise GistError(f"No project is known to have a gist {name}. See `repld gist list`, or pass --from PROJECT.")


def _is_named(project: str, origin: str) -> bool:
    return os.path.basename(project) == origin or os.path.realpath(project) == os.path.realpath(origin)


def _with_siblings(project: StrPath, name: str, path: str, warnings: list[str]) -> dict[str, str]:
    """The gist and, in turn, whatever it imports that is a local or linked gist in its own project.

    So that `add` can object, it also has each module of that project which one of `project` would stand in for.
    """
    found, pending = {name: path}, [path]
    while pending:
        path = pending.pop()
        try:
            statements = source_of(read_bytes(path)).every_statement()
        except GistError as error:
            warnings.append(f"The imports of {path} are unknown ({error}). Once it is repaired, add {name} again.")
            continue
        for module in (dotted.partition(".")[0] for each in statements for dotted in imported_names(each)):
            if module not in found and (sibling := _sibling(path, module)):
                found[module] = sibling
                pending.append(sibling)
            elif catalog.own_module(project, module) and (theirs := catalog.own_module(project_of(path), module)):
                found[module] = theirs
    return found


def _sibling(path: str, module: str) -> str | None:
    beside = os.path.join(os.path.dirname(path), f"{module}.py")
    if os.path.isfile(beside) and not catalog.name_conflict(module, project_of(path)):
        return beside
    gist = catalog.find(project_of(path), module)
    return gist.path if gist and gist.origin == "linked" else None


def _obstacle(project: StrPath, name: str, path: str) -> tuple[str | None, bool]:
    """What is wrong with linking a sibling here, if anything, and whether it can be linked all the same."""
    if conflict := catalog.name_conflict(name, project):
        return conflict, False
    present = catalog.first_file(project, name)
    if present is None or os.path.samefile(present.path, path):
        return None, True
    if present.origin == "global":
        return f"that would hide the global gist {present.path}", True
    return f"it would get the {present.origin} gist {present.path} instead", False
