"""The repld kernel, its protocol and its client. Cells and gists import `repld` instead."""

__version__ = "0.2.0"
