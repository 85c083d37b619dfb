"""The kernel as its clients see it: the core requests, its folder, and its stop."""
