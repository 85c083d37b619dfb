"""Lint: `rules` finds the faults, `engine` runs the rules over files, and `fixing` applies their fixes."""
