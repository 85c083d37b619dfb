"""Gists in words: the list in the instructions, and the `repld://gists` resources."""

from __future__ import annotations

from repld_bridge.texts import read_text
from repld_gist import catalog, describe
from repld_gist.concrete import source_of
from repld_gist.errors import GistError
from repld_gist.source import read_bytes
from repld_kernel.errors import RepldError
from repld_kernel.records.preview import one_line

_DESCRIPTION_CHARS = 160
_USAGE_CHARS = 200


def for_instructions(gists: list[catalog.Gist], room: int) -> str:
    """As much as fits in `room` characters: each gist in full, or the first few in full and the rest by name."""
    text = read_text("gists")
    lines: list[str] = []
    for gist in gists:  # only those that may fit are parsed
        lines.append(_line(gist))
        if len("\n".join([text, *lines])) > room:
            break
    else:
        return "\n".join([text, *lines])
    names = [one_line(gist.name, 80) for gist in gists]
    wanted_for_names = min(len(", ".join(names[len(lines) - 1 :])), room // 3) + len(_rest([], len(names)))
    while lines and len("\n".join([text, *lines, ""])) + wanted_for_names > room:
        lines.pop()
    text, names = "\n".join([text, *lines, ""]), names[len(lines) :]
    count = min(len(names), room)
    while count and len(text + _rest(names[:count], len(names))) > room:
        count -= 1
    return text + _rest(names[:count], len(names))


def index(project: str) -> str:
    """Every gist, with no limit on the length."""
    found = catalog.scan(project)
    stale = [f"The link {name} is stale: {path} has gone." for name, path in found.stale.items()]
    return "\n".join([*map(_line, found.public), *stale, *found.problems]) or "There are no gists here."


def details(project: str, name: str) -> str:
    from repld_bridge.gists.listing import is_secret  # late: the handshake needs no tools

    gist = catalog.find(project, name)
    if gist is None:
        raise RepldError(f"There is no gist {name[:80]!a}. repld://gists lists them.")
    try:
        source = source_of(read_bytes(gist.path))
        heading = [f"{gist.path} ({gist.origin})", describe.description(source), describe.usage(source, name)]
        comments = [f"# {line}" for part in heading for line in part.splitlines()]
        return "\n".join([*comments, describe.outline(source, is_secret)])
    except GistError as error:
        raise RepldError(f"The gist {gist.path} cannot be described: {error}") from None


def _line(gist: catalog.Gist) -> str:
    description, usage, problem = describe.summarise(gist.path, gist.name, source_of)
    return f"- {gist.name}: {one_line(problem or description, _DESCRIPTION_CHARS)} `{one_line(usage, _USAGE_CHARS)}`"


def _rest(named: list[str], total: int) -> str:
    return f"{total} more, listed in repld://gists: {', '.join([*named, '…'] if len(named) < total else named)}"
