"""Changes live functions, classes and registries in place, in ways that can be undone."""
