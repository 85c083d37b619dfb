"""Compares what gists declare with what this interpreter has. Loaded only once some gist declares something."""

from __future__ import annotations

import functools
import json
import os
import shlex
import shutil
import sys
from collections.abc import Iterable, Iterator
from importlib import metadata
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from repld_gist import dependencies
from repld_gist.source import Source, Unparsable
from repld_gist.watch import File
from repld_kernel.importing import bundled
from repld_kernel.protocol.gists import MissingDependencies, MissingDependency

if TYPE_CHECKING:
    from packaging.requirements import Requirement

_NOTHING = dependencies.Dependencies([], None, [], [])


@functools.lru_cache(256)
def declared_by(file: File) -> dependencies.Dependencies:
    try:
        return dependencies.declared(Source(file.content), file.gist.path, bundled.load)
    except Unparsable:  # its import says so
        return _NOTHING


def check(files: Iterable[File], target: str) -> MissingDependencies:
    wanted: dict[tuple[str, ...], list[str]] = {}
    problems = []
    for file in files:
        arguments, complaints = _compare(declared_by(file), target)
        for each in dict.fromkeys(arguments):
            wanted.setdefault(each, []).append(file.gist.name)
        problems += [f"Gist {file.gist.name}: {complaint}." for complaint in dict.fromkeys(complaints)]
    # All projects share the target, so uv starts where it finds no project's settings, and only the user's.
    command = [_uv(), "pip", "install", "--directory", "/", "--python", sys.executable, "--target", target]
    return MissingDependencies(
        missing=[MissingDependency(requirement=each[-1], gists=gists) for each, gists in wanted.items()],
        target=target,
        python=sys.executable,
        command=[*command, *(word for each in wanted for word in each)] if wanted else [],
        problems=problems,
    )


def explain(report: MissingDependencies) -> str:
    """The report in words, or nothing if all is well."""
    lines = list(report["problems"])
    if report["missing"]:
        listed = "; ".join(f"{each['requirement']} (for {', '.join(each['gists'])})" for each in report["missing"])
        lines += [
            f"Gists need packages that are not installed: {listed}.",
            "The `repld` pane asks for approval to install them, or a person can run this; no restart is needed:",
            shlex.join(report["command"]),
        ]
    return "\n".join(lines)


def _compare(declared: dependencies.Dependencies, target: str) -> tuple[list[tuple[str, ...]], list[str]]:
    """The installer's arguments for each thing that is missing, and what no install can settle."""
    missing: list[tuple[str, ...]] = []
    problems = [f"line {problem.line}: {problem.message}" for problem in declared.problems]
    problems += [f"its dependency folder {path} does not exist" for path in declared.paths if not os.path.exists(path)]
    for requirement in declared.requirements:
        try:
            applies = not requirement.marker or requirement.marker.evaluate()
            unmet = list(_unmet(requirement, target, set())) if applies else []
        except (ValueError, KeyError) as error:
            problems.append(f"{requirement} cannot be checked: {error}")
            continue
        for each, found in unmet:
            if found and _place(found) != target:
                needs = requirement if each is requirement else f"{requirement}, and with it {each}"
                problems.append(
                    f"it needs {needs}, but {found.version} in {_place(found)} comes first; change one of them"
                )
            else:
                missing.append((str(requirement),))
    if (project := declared.project) and not _is_editable(project):
        if any(os.path.isfile(f"{project}/{name}") for name in ("pyproject.toml", "setup.py")):
            missing.append(("--editable", project))
        else:
            problems.append(f'it depends on ".", but {project} has no pyproject.toml to install')
    return missing, problems


def _unmet(
    wanted: Requirement, target: str, visited: set[str]
) -> Iterator[tuple[Requirement, metadata.Distribution | None]]:
    """What is missing or has the wrong version, of `wanted` and all that it needs, each with what is there instead."""
    found = next(iter(metadata.distributions(name=wanted.name)), None)
    if found is None or (wanted.specifier and not wanted.specifier.contains(found.version, prereleases=True)):
        yield wanted, found
    # The project's installer settled what its packages need. The shared ones were installed with no regard to those.
    elif (wanted.extras or _place(found) == target) and str(wanted) not in visited:
        visited.add(str(wanted))
        for each in map(bundled.load("packaging.requirements").Requirement, found.requires or ()):
            if not each.marker or any(each.marker.evaluate({"extra": extra}) for extra in wanted.extras or [""]):
                yield from _unmet(each, target, visited)


def _place(distribution: metadata.Distribution) -> str:
    return str(distribution.locate_file(""))


def _is_editable(project: str) -> bool:
    origins = (json.loads(each.read_text("direct_url.json") or "{}") for each in metadata.distributions())
    folders = (unquote(urlsplit(each["url"]).path) for each in origins if each.get("dir_info", {}).get("editable"))
    return os.path.realpath(project) in map(os.path.realpath, folders)


def _uv() -> str:
    """The user's uv, else the one that was installed with repld."""
    if shutil.which("uv"):
        return "uv"
    libraries = bundled.install_folder()
    return shutil.which(os.path.normpath(f"{libraries}/../../../bin/uv")) or "uv"
