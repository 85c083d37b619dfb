"""From a bare interpreter to a running kernel."""
