"""Moves a gist from the removed `__repld_tools__` API to typed parameters.

`plan` proves on the syntax tree which handlers can move and how; `rewrite` then edits them with libcst.
"""
