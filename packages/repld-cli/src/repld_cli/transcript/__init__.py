"""The story of a kernel, as `repld log` and the pane tell it."""
