"""Cells: compiling them, their order, the names that they run in, and running them."""
