"""Lint: `rules` finds the faults, `engine` runs the rules over files, and `fixing` applies the one fix."""

from repld_gist.lint.engine import lint_paths, lint_project, lint_source
from repld_gist.lint.finding import Finding
from repld_gist.lint.fixing import fix_paths, fix_source

__all__ = ["Finding", "fix_paths", "fix_source", "lint_paths", "lint_project", "lint_source"]
