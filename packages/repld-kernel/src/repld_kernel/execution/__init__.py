"""Which thread runs a task's code, and how that code is stopped."""
