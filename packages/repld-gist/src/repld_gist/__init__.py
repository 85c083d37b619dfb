"""Checks repld gists without running them.

    from repld_gist import lint_paths

    assert lint_paths(["gists"]) == []

The names below are the public API. They load on first use, since every kernel imports this package as it starts.
"""

import importlib

TYPE_CHECKING = False  # spares the import of `typing`

__all__ = ["Finding", "GistError", "fix_paths", "fix_source", "lint_paths", "lint_project", "lint_source"]

if TYPE_CHECKING:
    from repld_gist.errors import GistError
    from repld_gist.lint.engine import lint_paths, lint_project, lint_source
    from repld_gist.lint.finding import Finding
    from repld_gist.lint.fixing import fix_paths, fix_source
else:
    _HOMES = {
        "GistError": ".errors",
        "Finding": ".lint.finding",
        **dict.fromkeys(("fix_paths", "fix_source"), ".lint.fixing"),
        **dict.fromkeys(("lint_paths", "lint_project", "lint_source"), ".lint.engine"),
    }

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(_HOMES[name], __name__), name)

    def __dir__() -> list[str]:
        return [*globals(), *__all__]
