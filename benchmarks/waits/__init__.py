"""What an agent waits for. Each module has the `LIBRARIES` that it needs, and a `measure` that gives rows."""
