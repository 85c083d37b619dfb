"""What a gist's findings depend on, other than its own text."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from repld_gist import catalog, store
from repld_gist.errors import GistError
from repld_gist.folders import StrPath, global_folder, links_file
from repld_gist.lint.finding import Finding


@dataclass
class Surroundings:
    on_disk: bool = True
    """False for bare text, which has no folder to look in."""
    project: str | None = None
    gists: dict[str, str] = field(default_factory=dict)
    """The files that can be imported, by precedence."""
    links: dict[str, str] = field(default_factory=dict)
    """Linked names count as importable, whether or not this machine has their files."""
    hidden: dict[str, str] = field(default_factory=dict)
    """For a gist's name, the gist further down that it hides."""
    findings: list[Finding] = field(default_factory=list)

    @classmethod
    def of_folder(cls, folder: StrPath) -> Surroundings:
        """Only what a checkout holds, so that every machine gets the same findings."""
        found = cls()
        if os.path.basename(os.path.abspath(folder)) == "gists" and os.path.abspath(folder) != global_folder():
            found._enter(os.path.dirname(os.path.abspath(folder)))
        paths = {path.stem: os.path.abspath(path) for path in gist_files(folder)}
        found.gists = {name: path for name, path in paths.items() if not catalog.name_conflict(name, found.project)}
        found.hidden = {name: f"the linked gist {path}" for name, path in found.links.items() if name in paths}
        return found

    @classmethod
    def of_kernel(cls, project: StrPath, seen: catalog.Catalog) -> Surroundings:
        """Also this machine's linked and global gists."""
        found = cls(gists={name: gist.path for name, gist in seen.gists.items()})
        found._enter(os.path.abspath(project))
        found.hidden = {each.name: f"the {each.origin} gist {each.path}" for each, _, by in seen.shadowed if by}
        return found

    def _enter(self, project: str) -> None:
        self.project = project
        try:
            self.links = store.read_links(project)
        except GistError as error:
            path = links_file(project)
            self.findings.append(Finding(path, 1, 1, "syntax", str(error).replace(path, "this file")))

    @cached_property
    def importable(self) -> set[str]:
        """The gists, and the project's own modules."""
        return {*self.gists, *self.links, *(project_modules(self.project) if self.project else ())}


def gist_files(folder: StrPath) -> list[Path]:
    try:
        paths = sorted(Path(folder).iterdir())
    except OSError as error:
        raise GistError(f"Cannot read {folder}: {error.strerror}.") from None
    visible = (path for path in paths if path.suffix == ".py" and not path.name.startswith((".", "__init__.")))
    return [path for path in visible if path.is_file()]


def project_modules(project: str) -> set[str]:
    return modules_in(Path(project)) | modules_in(Path(project, "src"))


def modules_in(folder: Path) -> set[str]:
    """The top-level names that this folder on `sys.path` would provide."""
    packages = {path.name for path in folder.glob("[!.]*/") if path.name.isidentifier() and any(path.glob("*.py"))}
    return packages | {path.name.partition(".")[0] for pattern in ("*.py", "*.so") for path in folder.glob(pattern)}
